"""``review --import``: an edited export becomes decisions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from reviewed_runs import DIAGONAL, FRAMENET, PROPBANK, apply_edits, build_run, format_labels
from toy import build_proposition
from typer.testing import CliRunner

import rolecast
from rolecast.annotations.edits import Accept, Reject, Rename
from rolecast.annotations.importing.span_fitting import fit_spans
from rolecast.annotations.reviewed_run import open_decision_store
from rolecast.annotations.sentence_review import Label
from rolecast.cli import app
from rolecast.errors import InputError, RolecastError
from rolecast.model import Argument, Coverage, Span
from rolecast.review_server.session import ReviewSession, Undo

PROPBANK_FILES = ["a.conllu", "a.conll09", "a.conllup", "a.conll12", "a.jsonl", "a.xmi"]
FRAMENET_FILES = ["a.xml", "a.salsa.xml", "a.jsonl", "a.xmi", "a.conll09", "a.conll12"]


@pytest.fixture
def run(tmp_path):
    return build_run(tmp_path)


def export_run(run, name="a.conll09", **options):
    path = run.path.parent / name
    rolecast.convert(run, path, **options)
    return path


def replace_text(path, old, new, count=1):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, count), encoding="utf-8")
    return path


def edit_sentences(path, edit):
    """Return a copy of the corpus ``path`` after ``edit``, which modifies the list of its sentences."""
    corpus = rolecast.read(path)
    sentences, copy = list(corpus), path.with_name(f"edited-{path.name}")
    edit(sentences)
    copy.unlink(missing_ok=True)
    rolecast.write(sentences, copy, info=corpus.info)
    return copy


def set_propositions(sentences, index, *propositions, **fields):
    sentences[index] = replace(sentences[index], propositions=propositions, **fields)


def import_file(run, path, reviewer="ana", **options):
    return rolecast.review(run, import_=path, reviewer=reviewer, **options)


def get_labels(run):
    return [format_labels(sentence) for sentence in rolecast.read(run)]


def read_revisions(run):
    return open_decision_store(run).read_latest_revisions()


@pytest.mark.parametrize(
    ("rows", "inventory", "names"),
    [
        (PROPBANK, "propbank", PROPBANK_FILES),
        (FRAMENET, "framenet", FRAMENET_FILES),
        ([(*row[:3], None, {"PER": (0, 1)}) for row in PROPBANK], None, ["a.bio", "a.jsonl"]),
    ],
)
def test_an_unedited_export_records_nothing_whatever_its_format_lost(tmp_path, rows, inventory, names):
    run = build_run(tmp_path, rows, inventory)
    for name in names:
        result = import_file(run, export_run(run, name))
        assert (result.sentence_count, result.changed_sentence_count, result.problems) == (len(rows), 0, []), name
    assert not read_revisions(run)


@pytest.mark.parametrize("name", PROPBANK_FILES)
def test_edits_become_decisions_once(run, name):
    def edit(sentences):
        [proposition] = sentences[1].propositions
        agent, location = proposition.arguments
        theme = replace(
            agent, role="A1", head=agent.head if agent.head is None else 2, spans=agent.spans and (Span(2, 3),)
        )
        arguments = agent, theme, replace(location, role="ARGM-TMP")
        set_propositions(sentences, 1, replace(proposition, sense="steal.01", arguments=arguments))
        set_propositions(sentences, 2)
        set_propositions(sentences, 3, replace(sentences[3].propositions[0], arguments=(agent,)))

    before, path = get_labels(run), edit_sentences(export_run(run, name), edit)
    result = import_file(run, path)
    assert result.decision_counts == {"corrected": 2, "added": 1, "rejected": 2}
    expected = ["steal.01 vole*", "ARG0 Paul", "ARGM-TMP aujourd'hui*", "ARG1 cerfs*"]
    assert get_labels(run) == [before[0], expected, [], ["fly.01 vole", "ARG0 Lise"], before[4]]
    revisions = read_revisions(run)
    assert import_file(run, path).changed_sentence_count == 0
    assert read_revisions(run) == revisions


def test_a_role_edited_as_a_head_keeps_its_span_and_its_unexpressed_sibling(tmp_path):
    run = build_run(tmp_path, [(*FRAMENET[0][:4], FRAMENET[0][4] | {"Buyer": None})], "framenet")
    import_file(run, replace_text(export_run(run), "Goods", "Money"))
    assert get_labels(run) == [["Commerce_sell vândut*", "Seller Ion", "Money doi cai*", "Buyer"]]


def test_a_moved_boundary_in_frame_xml_is_a_correction(tmp_path):
    run = build_run(tmp_path, FRAMENET[:1], "framenet")
    result = import_file(run, replace_text(export_run(run, "a.xml"), 'start="13"', 'start="17"'))
    assert result.decision_counts == {"corrected": 1, "accepted": 1}
    assert get_labels(run) == [["Commerce_sell vândut*", "Seller Ion", "Goods cai*"]]


def test_plain_spans_are_added_and_removed(tmp_path):
    run = build_run(tmp_path, [(*PROPBANK[1][:3], None, {"PER": (0, 1)}), (*PROPBANK[2][:3], None, {})], None)
    (tmp_path / "a.bio").write_text(
        "Paul O\nvole O\ncerfs O\naujourd'hui O\n\nMarc B-PER\nvole O\nbijoux O\naujourd'hui O\n", encoding="utf-8"
    )
    import_file(run, tmp_path / "a.bio")
    assert get_labels(run) == [[], ["PER Marc*"]]


def test_a_subset_in_another_order_and_with_a_changed_word(run):
    def edit(sentences):
        sentences[:] = [sentences[3], sentences[1], sentences[0]]

    path = replace_text(replace_text(edit_sentences(export_run(run), edit), "fly.01", "steal.01"), "Anna", "Anne")
    result = import_file(run, path)
    assert (result.sentence_count, result.unmatched_ids) == (2, ["3"])
    assert [labels[0] for labels in get_labels(run)[1:4]] == ["fly.01 vole", "fly.01 vole", "steal.01 vole*"]


def test_repeated_sentences_are_matched_in_order_or_by_id(tmp_path):
    run = build_run(tmp_path, [PROPBANK[1]] * 3)
    import_file(run, edit_sentences(export_run(run), lambda sentences: set_propositions(sentences, 1)))
    path = edit_sentences(export_run(run, "b.conllu"), lambda sentences: sentences.__delitem__(slice(2)))
    import_file(run, replace_text(path, "fly.01", "steal.01"))
    assert [labels[:1] for labels in get_labels(run)] == [["fly.01 vole"], [], ["steal.01 vole*"]]


def test_a_correction_made_after_the_export_stays(run):
    path = replace_text(export_run(run), "steal.01", "rob.01")
    apply_edits(ReviewSession(run), 1, Rename((0,), "steal.01"), Reject((0, 1)))
    apply_edits(ReviewSession(run), 2, Reject())
    for _ in range(2):
        assert sorted(import_file(run, path).outdated_ids) == ["2", "3"]
        assert get_labels(run)[1:3] == [["steal.01 vole*", "ARG0 Paul"], []]
    assert get_labels(run)[0][0] == "rob.01 vole*"


def test_a_correction_that_the_export_had_can_be_reverted_in_it(run):
    import_file(run, path := replace_text(export_run(run), "fly.01", "steal.01", 3))
    import_file(run, replace_text(path, "steal.01", "fly.01", 2))
    assert [labels[0] for labels in get_labels(run)[1:4]] == ["fly.01 vole*", "steal.01 vole*", "steal.01 vole*"]


def test_two_copies_of_one_export_do_not_undo_each_other(run):
    first = replace_text(export_run(run, "first.conll09"), "steal.01", "rob.01")
    second = replace_text(export_run(run, "second.conll09"), "eat.01", "feed.01")
    for path in (first, second, second, first):
        import_file(run, path)
    assert [labels[0] for labels in get_labels(run)[::4]] == ["rob.01 vole*", "feed.01 mangent*"]


def test_the_decisions_of_others_are_not_copied_but_can_be_disputed(run):
    apply_edits(ReviewSession(run), 1, Rename((0,), "steal.01"), reviewer="bo")
    path = export_run(run)
    assert import_file(run, path).changed_sentence_count == 0
    replace_text(path, "steal.01", "rob.01", 2)
    assert [import_file(run, path).changed_sentence_count for _ in range(2)] == [2, 0]
    assert get_labels(run)[1][0] == "fly.01 vole"


def test_labels_that_the_export_filtered_out_are_not_rejected(tmp_path):
    weak = ("Cats eat fish daily", "Chats mangent poisson souvent", "0-0:0.6 1-1 2-2", "eat.01", {"ARG0": 0, "ARG1": 2})
    run = build_run(tmp_path, [weak] * 6)
    result = import_file(run, replace_text(export_run(run, min_confidence=0.9), "eat.01", "feed.01"))
    assert (result.filtered_count, result.decision_counts) == (6, {"corrected": 1})
    apply_edits(ReviewSession(run), 1, Accept((0, 1)))
    assert import_file(run, export_run(run, "b.conll09", validated=True)).changed_sentence_count == 0


def test_invalid_labels_need_a_second_step(run):
    path = replace_text(replace_text(export_run(run), "ARG1", "ARG0"), "ARGM-LOC", "AGRM-TMP")
    result = import_file(run, path)
    assert [sentence_id for sentence_id, _ in result.problems] == ["1", "2"]
    assert not read_revisions(run)
    assert import_file(run, path, allow_invalid=True).changed_sentence_count == 2


def test_accept_validates_whole_sentences_but_not_what_a_partial_file_omits(run):
    def edit(sentences):
        set_propositions(sentences, 1, build_proposition(2, "kite.01"), coverage=Coverage.PARTIAL)

    path = edit_sentences(export_run(run, "a.jsonl"), edit)
    assert [import_file(run, path, accept=True).changed_sentence_count for _ in range(2)] == [5, 0]
    assert [revision.review.is_finished for revision in read_revisions(run)] == [True, False, True, True, True]
    assert get_labels(run)[0] == ["steal.01 vole*", "ARG0 Anna*", "ARG1 vélos*"]
    assert get_labels(run)[1] == ["fly.01 vole", "ARG0 Paul", "ARGM-LOC aujourd'hui", "kite.01 cerfs*"]


def test_the_page_undoes_an_import(run):
    before = get_labels(run)
    import_file(run, replace_text(export_run(run), "steal.01", "rob.01"))
    apply_edits(ReviewSession(run), 0, Undo())
    assert get_labels(run) == before


def test_derived_spans_do_not_overlap():
    def build_label(start, end, head):
        return Label("role", (Span(start, end),), head)

    labels = [build_label(2, 7, 3), build_label(5, 7, 6), build_label(0, 9, 8)]
    expected = [build_label(2, 5, 3), build_label(5, 7, 6), build_label(7, 9, 8)]
    assert fit_spans(labels, [1, 2], build_label(1, 2, 1)) == expected


def test_the_command_opens_no_page_and_names_what_is_wrong(run, tmp_path):
    path = replace_text(export_run(run), "steal.01", "rob.01")
    assert CliRunner().invoke(app, ["review", str(run), "--import", str(path), "--reviewer", "Zoë"]).exit_code == 0
    assert [revision.review.reviewer for revision in read_revisions(run)] == ["Zoë"]
    with pytest.raises(InputError, match="no annotated sentence with the words"):
        import_file(run, tmp_path / "source.jsonl")
    with pytest.raises(InputError, match="framenet's, but the run's are propbank's"):
        import_file(run, build_run(tmp_path / "frames", FRAMENET, "framenet").corpus_path)
    with pytest.raises(RolecastError, match="need --import"):
        rolecast.review(run, accept=True)


ARGUMENTS = st.dictionaries(st.integers(0, 3), st.sampled_from(["ARG0", "ARG1", "ARGM-LOC"]), max_size=3)
PROPOSITIONS = st.dictionaries(
    st.integers(0, 3), st.tuples(st.sampled_from(["fly.01", "steal.01"]), ARGUMENTS), max_size=2
)


def test_any_import_makes_the_export_equal_the_file(tmp_path):
    rows = [("Paul flies kites today", "Paul vole cerfs hier", DIAGONAL, "fly.01", {"ARG0": 0, "ARG1": 2}), PROPBANK[0]]
    run = build_run(tmp_path, rows)
    original = export_run(run)

    def list_labels(path):
        return {
            proposition.anchor: (
                proposition.sense,
                {argument.head: argument.role for argument in proposition.arguments},
            )
            for proposition in next(iter(rolecast.read(path))).propositions
        }

    @settings(max_examples=30)
    @given(st.lists(PROPOSITIONS, min_size=1, max_size=2), st.booleans())
    def check_imports(versions, accept):
        open_decision_store(run).path.unlink(missing_ok=True)
        for labels in versions if accept else versions[:1]:
            propositions = [
                replace(
                    build_proposition(anchor, sense), arguments=tuple(Argument(roles[head], head) for head in roles)
                )
                for anchor, (sense, roles) in sorted(labels.items())
            ]
            path = edit_sentences(original, lambda sentences, new=propositions: set_propositions(sentences, 0, *new))
            import_file(run, path, accept=accept, allow_invalid=True)
            assert list_labels(run) == labels
            assert import_file(run, path, accept=accept, allow_invalid=True).changed_sentence_count == 0

    check_imports()
