import tarfile
from io import BytesIO

import nltk
import pytest
from lxml import etree, html
from msgspec.structs import replace
from nltk.corpus.reader import FramenetCorpusReader
from parsed_sentences import parse_sentence
from reviewed_runs import FRAMENET, apply_edits, build_run
from toy import build_proposition

import rolecast
from rolecast.annotations.edits import Rename
from rolecast.errors import InputError, RolecastError
from rolecast.formats import write_corpus
from rolecast.inventory import Inventory, Role, Sense, load_inventory
from rolecast.model import CorpusInfo, Provenance
from rolecast.publishing.output_directory import assign_file_stems
from rolecast.review_server.session import ReviewSession

AGENT, THEME = Role("ARG0", True, "starter", "PAG"), Role("ARG1", True, "thing started", "PPT")
INVENTORY = Inventory("propbank", "3.1", [Sense("start.01", "begin", (AGENT, THEME), ())])
# Each row is (lemma, sense, count, confidence, the subject's role, the oblique's role).
USES = [
    ("commencer", "start.01", 30, 0.9, "ARG0", "ARG1"),
    ("commencer", "begin.01", 10, 0.9, "ARG0", "ARG1"),
    ("commencer", "eat.01", 1, 0.3, "ARG0", "ARG1"),
    ("commencer", None, 2, 0.9, "ARG0", "ARG1"),
    ("manquer", "lack.01", 9, 0.9, "ARG0", "ARG1"),
    ("manquer", "miss.01", 6, 0.9, "ARG1", "ARG0"),
    ("manquer", "miss.02", 4, 0.9, "ARG0", "ARG1"),
    ("rater", "lack.01", 3, 0.9, "ARG0", "ARG1"),
    ("rater", "miss.01", 3, 0.9, "ARG1", "ARG0"),
]


def write_uses(path, uses=USES, inventory="propbank"):
    """Write a model-labelled corpus with ``uses``, and return ``path``."""
    sentences = []
    for lemma, sense, count, confidence, subject_role, oblique_role in uses:
        proposition = build_proposition(1, sense, **{subject_role: (0, 1), oblique_role: (2, 4), "ARGM-XYZ": 4})
        proposition = replace(proposition, provenance=Provenance("best", confidence, "source"))
        for index in range(count):
            tokens = (
                f"<b>{index}/x/NOUN/1/nsubj {lemma}a/{lemma}/VERB/-1/root à/à/ADP/3/case R&D/x/NOUN/1/obl ./././1/x"
            )
            sentences.append(parse_sentence(tokens, proposition, id=str(len(sentences))))
    write_corpus(sentences, path, info=CorpusInfo("fr", inventory))
    return path


def read_links(directory):
    """Return the source rolesets of each native roleset in ``directory``."""
    rolesets = (roleset for path in directory.glob("*.xml") for roleset in etree.parse(path).iter("roleset"))
    return {roleset.get("id"): roleset.xpath("lexlinks/lexlink/@class") for roleset in rolesets}


@pytest.fixture
def export_frames(tmp_path):
    """A function that exports the given uses to ``tmp_path / "frames"``, and returns that directory."""
    INVENTORY.save(tmp_path / "inventory.json")

    def export(uses=USES):
        corpus_path = write_uses(tmp_path / "fr.jsonl", uses)
        rolecast.convert(corpus_path, tmp_path / "frames", to="frames", inventory=tmp_path / "inventory.json")
        return tmp_path / "frames"

    return export


def test_near_synonyms_with_the_same_roles_are_one_roleset_and_doubtful_senses_are_left_out(export_frames):
    assert read_links(export_frames()) == {
        "commencer.01": ["start.01", "begin.01"],
        "manquer.01": ["lack.01"],
        "manquer.02": ["miss.01"],
        "manquer.03": ["miss.02"],
        "rater.01": ["lack.01"],
        "rater.02": ["miss.01"],
    }


def test_frame_files_have_patterns_and_examples_and_read_back(export_frames):
    directory = export_frames()
    [roleset] = etree.parse(directory / "commencer.xml").iter("roleset")
    assert "Pattern: ARG0=nsubj ARG1=obl(à) ×40" in roleset.xpath("note/text()")
    example = roleset.find("example")
    assert example.findtext("text") == "<b>0 commencera à R&D ."
    assert [(*label.values(), label.text) for label in example.find("propbank")] == [
        ("1", "commencera"),
        ("ARG0", "0", "0", "<b>0"),
        ("ARG1", "2", "3", "à R&D"),
    ]
    [sense] = load_inventory(directory).senses_for("commencer", "VERB")
    assert (sense.name, sense.description, sense.roles) == ("commencer.01", "start, begin", (AGENT, THEME))


def test_frame_files_follow_the_dtd(export_frames, data):
    with tarfile.open(data / "propbank-frames" / "v3.4.0.tar.gz") as archive:
        dtd = etree.DTD(BytesIO(archive.extractfile("frames/frameset.dtd").read()))
    for path in export_frames().glob("*.xml"):
        tree = etree.parse(path)
        etree.strip_elements(tree, "propbank")  # This copy of the DTD predates that element of the release's files.
        dtd.assertValid(tree)


def test_pages_link_to_each_other_and_keep_text_as_text(export_frames):
    directory = export_frames()
    links = html.parse(directory / "index.html").xpath("//a/@href")
    assert links == ["pages/commencer.html", "pages/manquer.html", "pages/rater.html"]
    page = html.parse(directory / links[1])
    assert (page.xpath("//b"), set(page.xpath("//p/a/@href"))) == ([], {"rater.html"})
    assert page.xpath("string(//p[@class='example'])").startswith("<b>0ARG0 manquera à R&DARG1")


def test_numbers_survive_a_change_of_frequencies_and_are_never_reused(export_frames):
    export_frames()
    uses = [("manquer", sense, count, 0.9, "ARG0", "ARG1") for sense, count in [("fail.01", 50), ("miss.02", 40)]]
    directory = export_frames(uses)
    assert read_links(directory) == {"manquer.03": ["miss.02"], "manquer.04": ["fail.01"]}
    assert [path.name for path in directory.glob("pages/*.html")] == ["manquer.html"]


def test_an_edited_or_foreign_file_is_never_overwritten(export_frames, tmp_path):
    (export_frames() / "notes.txt").write_text("notes")
    (export_frames() / "manquer.xml").write_text("edited")
    with pytest.raises(InputError, match=r"manquer\.xml: this file was edited"):
        export_frames()
    assert [(tmp_path / "frames" / name).read_text() for name in ("notes.txt", "manquer.xml")] == ["notes", "edited"]
    with pytest.raises(InputError, match="not empty"):
        rolecast.convert(tmp_path / "fr.jsonl", tmp_path, to="frames")
    with pytest.raises(RolecastError, match="omit --split"):
        rolecast.convert(tmp_path / "fr.jsonl", tmp_path / "new", to="frames", split="80/10/10")


def test_native_senses_agree_with_the_frames_of_a_reviewed_run(tmp_path):
    run = build_run(tmp_path)
    rolecast.convert(run, tmp_path / "before", to="frames")
    assert read_links(tmp_path / "before")["vole.01"] == ["fly.01"]
    session = ReviewSession(run)
    for pair_index in (2, 3):
        apply_edits(session, pair_index, Rename((0,), "steal.01"))
    rolecast.convert(run, tmp_path / "after", to="frames")
    assert read_links(tmp_path / "after")["vole.02"] == ["steal.01"]
    rolecast.convert(run, tmp_path / "native.jsonl", native_senses=True)
    senses = [sentence.propositions[0].sense for sentence in rolecast.read(tmp_path / "native.jsonl")]
    assert senses[:4] == ["vole.02", "vole.XX", "vole.02", "vole.02"]  # The one remaining fly.01 is now rare.


def test_a_sense_that_is_left_out_has_no_native_number(tmp_path):
    rolecast.convert(write_uses(tmp_path / "fr.jsonl", USES[:4]), tmp_path / "native.jsonl", native_senses=True)
    senses = [sentence.propositions[0].sense for sentence in rolecast.read(tmp_path / "native.jsonl")]
    assert senses[-3:] == ["commencer.XX", None, None]


def test_file_names_are_safe_and_distinct_on_any_system():
    stems = assign_file_stems(["essen", "Essen", "se taire", "aux", "../a", "é" * 300, "é" * 301, "जाना"])
    assert [stems[lemma] for lemma in ("essen", "se taire", "../a", "जाना")] == ["essen", "se_taire", "___a", "जाना"]
    assert len({stem.casefold() for stem in stems.values()} - {"aux"}) == 8


@pytest.mark.parametrize("format", ["frames", "framenet"])
def test_nltk_lists_lexical_units_and_their_exemplars(format, tmp_path, monkeypatch):
    uses = [("pleca", "Departing", 3, 0.9, "Theme", "Source"), ("sosi", "Arriving", 2, 0.9, "Theme", "Goal")]
    directory = tmp_path / "ro"
    rolecast.convert(write_uses(tmp_path / "ro.jsonl", uses, "framenet"), f"{directory}/", to=format)
    monkeypatch.setattr(nltk.data, "path", [str(directory)])
    reader = FramenetCorpusReader(str(directory), [])
    units = {unit.name: unit for unit in reader.lus()}
    assert {name: (unit.frame.name, len(unit.exemplars)) for name, unit in units.items()} == {
        "pleca.v": ("Departing", 3),
        "sosi.v": ("Arriving", 2),
    }
    assert units["sosi.v"].exemplars[0].FE[0][:2] == [(0, 4, "Theme"), (11, 16, "Goal")]
    tree = etree.parse(directory / "lu" / f"lu{units['sosi.v'].ID}.xml")
    assert {tuple(unit.values()) for unit in tree.iter("{*}valenceUnit")} >= {
        ("Theme", "NP", "Ext"),
        ("Goal", "PP[à]", "Dep"),
    }
    assert {reference.get("ID") for reference in tree.iter("{*}annoSet")} == set(tree.xpath("//*[@luName]/@ID"))
    assert [sense.name for sense in load_inventory(directory).senses_for("sosi", "VERB")] == ["Arriving"]
    if format == "framenet":
        assert reader.docs()[0].sentence[0].annotationSet[1].LU.ID == units["pleca.v"].ID


def test_lexical_units_follow_the_schema_and_take_frames_from_a_release(tmp_path, data):
    with tarfile.open(data / "framenet" / "framenet-1.7.tar.gz") as archive:
        names = ("/schema/", "/frame/Ingestion.xml", "/frameIndex.xml")
        archive.extractall(
            tmp_path, (member for member in archive if any(name in member.name for name in names)), filter="data"
        )
    release, directory = tmp_path / "framenet-1.7", tmp_path / "frames"
    rolecast.convert(build_run(tmp_path, FRAMENET[:3], "framenet"), directory, to="frames", frame_index=release)
    for pattern, name in (("lu/*", "lexUnit"), ("frame/*", "frame"), ("luIndex.xml", "luIndex")):
        schema = etree.XMLSchema(file=str(release / "schema" / f"{name}.xsd"))
        paths = list(directory.glob(pattern))
        assert paths
        for path in paths:
            schema.assertValid(etree.parse(path))
    ingestion = load_inventory(directory).senses["Ingestion"]
    assert "אכלה" in [unit.lemma for unit in ingestion.units]
    assert "eat" not in [unit.lemma for unit in ingestion.units]
    assert "Ingestor" in [role.name for role in ingestion.roles]
