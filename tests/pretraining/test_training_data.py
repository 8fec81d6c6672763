"""The training data of the pretrained labellers: exemplars, noise and projected examples."""

from random import Random

from rolecast.inventory import load_inventory
from rolecast.model import ROOT, Argument, Coverage, Link, Proposition, Provenance, Sentence, Span
from rolecast.pretraining.bitext import Translation
from rolecast.pretraining.exemplars import map_to_frames, read_framenet_exemplars, read_propbank_exemplars
from rolecast.pretraining.noise import add_noise
from rolecast.pretraining.projection import project_example

ROLESET = """<frameset><predicate lemma="lend"><roleset id="lend.01" name="give for a time">
<roles><role n="0" descr="lender"><rolelinks><rolelink class="Lending" resource="FrameNet">lender</rolelink></rolelinks>
</role><role n="1" descr="thing lent"/></roles>
<lexlinks><lexlink class="Lending" resource="FrameNet"/></lexlinks>
<example><text>Ana lent -LRB- it -RRB-</text><propbank><rel relloc="1">lent</rel>
<arg type="ARG0" start="0" end="0">Ana</arg><arg type="ARG1" start="3" end="3">it</arg></propbank></example>
<example><text>*PRO* lend it</text><propbank><rel relloc="1">lend</rel></propbank></example>
<example><text>Bo lent it</text><propbank><rel relloc="2">lent</rel></propbank></example>
<example src="ewt reviews"><text>Cy lent it</text><propbank><rel relloc="1">lent</rel></propbank></example>
</roleset></predicate></frameset>"""
FRAME = """<frame name="Lending"><definition>A loan. &lt;ex&gt;&lt;fex name="len"&gt;My aunt&lt;/fex&gt;
&lt;t&gt;lent&lt;/t&gt; it &lt;t&gt;out&lt;/t&gt;.&lt;/ex&gt; &lt;ex&gt;No target here.&lt;/ex&gt;</definition>
<FE name="Lender" abbrev="Len" coreType="Core"/><lexUnit name="lend.v" POS="V"/></frame>"""
ENGLISH = Sentence.from_line(
    "1",
    "Ana did n't sleep .",
    tags=("PROPN", "AUX", "PART", "VERB", "PUNCT"),
    heads=(3, 3, 3, ROOT, 3),
    relations=("nsubj", "aux", "advmod", "root", "punct"),
    propositions=(
        Proposition(
            (Span(3, 4),),
            "sleep.01",
            (Argument("ARG0", 0), Argument("ARGM-NEG", 2)),
            provenance=Provenance("labeller", 0.9),
        ),
    ),
    coverage=Coverage.FULL,
)


def write_frame_file(directory, name, content):
    (directory / name).mkdir()
    (directory / name / "lend.xml").write_text(content, encoding="utf-8")
    return directory


def get_roles(sentence):
    return [(argument.role, argument.spans) for argument in sentence.arguments]


def test_propbank_exemplars_exclude_traces_bad_offsets_and_evaluation_text(tmp_path):
    [sentence] = read_propbank_exemplars(write_frame_file(tmp_path, "frames", ROLESET))
    assert sentence.words == ("Ana", "lent", "(", "it", ")")
    assert get_roles(sentence) == [("ARG0", (Span(0, 1),)), ("ARG1", (Span(3, 4),))]


def test_framenet_exemplars_resolve_abbreviations_and_split_targets(tmp_path):
    [sentence] = read_framenet_exemplars(write_frame_file(tmp_path, "frame", FRAME))
    [proposition] = sentence.propositions
    assert (sentence.label_text(proposition), proposition.arguments_annotated) == ("lent … out", False)
    assert get_roles(sentence) == [("Lender", (Span(0, 2),))]


def test_a_roleset_with_an_unmapped_role_gives_a_partial_frame(tmp_path):
    write_frame_file(write_frame_file(tmp_path, "frame", FRAME), "frames", ROLESET)
    [sentence] = map_to_frames(read_propbank_exemplars(tmp_path), tmp_path, load_inventory(tmp_path / "frame"))
    assert [(item.sense, item.arguments_annotated) for item in sentence.propositions] == [("Lending", False)]
    assert get_roles(sentence) == [("Lender", (Span(0, 1),))]


def test_noise_keeps_labels_and_columns_on_their_words():
    random = Random(0)
    variants = [add_noise(ENGLISH, random) for _ in range(300)]
    assert {"Ana didn 't sleep .", "Ana Did n't Sleep .", "Ana did n't sleep"} < {
        " ".join(item.words) for item in variants
    }
    assert all(len(item.words) == len(item.heads) == len(item.tags) for item in variants)
    assert all(item.propositions == ENGLISH.propositions for item in variants)


def test_projection_leaves_the_syntax_of_unlinked_words_unknown():
    target = Sentence.from_line("1", "Ana ne dort pas")
    example = project_example(ENGLISH, Translation("fr", 0, target, (Link(0, 0), Link(2, 3), Link(3, 2))), "propbank")
    assert example.sentence.relations == ("nsubj", "", "root", "advmod")
    assert [(argument.role, argument.head) for argument in example.sentence.arguments] == [("ARG0", 0), ("ARGM-NEG", 3)]
