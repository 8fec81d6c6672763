import numpy as np
import pytest
from msgspec.structs import replace

from rolecast.errors import RolecastError
from rolecast.inventory import Inventory, LexicalUnit, Role, Sense
from rolecast.labellers import TrainingCorpus, load_labeller, train_labeller
from rolecast.labellers.calibration import Calibration, fit_calibration
from rolecast.labellers.corpus import Example, build_examples, merge_heads_and_spans
from rolecast.labellers.decoding import decode_roles
from rolecast.labellers.lexicon import build_lexicon
from rolecast.model import Argument, Coverage, Proposition, Provenance, Sentence, Span

TEST_SENTENCE = Sentence.from_line("new", "Zuri anapika samaki huu .")
EXPECTED_LABELS = [("Cooking_creation", [("Cook", "Zuri"), ("Produced_food", "samaki huu")])]


def predict_labels(labeller, sentence=TEST_SENTENCE):
    [labelled] = labeller.label([sentence])
    return [
        (proposition.sense, [(argument.role, labelled.label_text(argument)) for argument in proposition.arguments])
        for proposition in labelled.propositions
    ]


def replace_proposition_fields(sentences, **fields):
    return [
        replace(sentence, propositions=tuple(replace(proposition, **fields) for proposition in sentence.propositions))
        for sentence in sentences
    ]


def train_swahili_labeller(*corpora, **options):
    return train_labeller([TrainingCorpus("sw", sentences) for sentences in corpora], **options)


def test_frames_and_spans_are_learned_without_a_parser(swahili_labeller):
    assert predict_labels(swahili_labeller) == EXPECTED_LABELS
    assert swahili_labeller.label([TEST_SENTENCE])[0].propositions[0].attributes == {"frameID": "16"}


def test_saved_labeller_is_independent_of_thread_count(swahili, swahili_labeller, tmp_path):
    swahili_labeller.save(tmp_path / "models" / "labeller")
    train_swahili_labeller(swahili, workers=2).save(tmp_path / "parallel")
    assert (tmp_path / "parallel").read_bytes() == (tmp_path / "models" / "labeller").read_bytes()
    assert load_labeller(tmp_path).label([TEST_SENTENCE]) == swahili_labeller.label([TEST_SENTENCE])


def test_missing_annotation_is_not_a_negative_example(swahili):
    unannotated = [replace(sentence, propositions=(), coverage=Coverage.NONE) for sentence in swahili]
    partial = [
        Sentence.from_words(
            "x", [*sentence.words, *TEST_SENTENCE.words], propositions=sentence.propositions, coverage=Coverage.PARTIAL
        )
        for sentence in swahili[:4]
    ]
    senses_only = [
        replace(sentence, id=f"{sentence.id}+")
        for sentence in replace_proposition_fields(swahili, arguments=(), arguments_annotated=False)
    ]
    with_heads = [example.sentence for example in build_examples([TrainingCorpus("sw", swahili)])]
    labeller = train_swahili_labeller(with_heads, unannotated * 3, partial * 20, senses_only * 3)
    assert predict_labels(labeller) == EXPECTED_LABELS


def test_examples_are_weighted_by_confidence(swahili):
    uncertain = replace_proposition_fields(swahili, sense="Apply_heat", provenance=Provenance("direct", 0.03))
    certain = replace_proposition_fields(uncertain, provenance=None)
    assert predict_labels(train_swahili_labeller(swahili, uncertain * 2))[0][0] == "Cooking_creation"
    assert predict_labels(train_swahili_labeller(swahili, certain * 2))[0][0] == "Apply_heat"


def test_training_on_heads_with_input_trees(swahili):
    tree = {"heads": (1, -1, 1, 2, 1), "relations": ("nsubj", "root", "obj", "det", "punct")}
    arguments = Argument("A0", head=0), Argument("A1", head=2)
    sentences = replace_proposition_fields(swahili, sense="eat.01", arguments=arguments)
    labeller = train_swahili_labeller([replace(sentence, **tree) for sentence in sentences], pipeline="input")
    expected = [("eat.01", [("A0", "Zuri"), ("A1", "samaki huu")])]
    assert predict_labels(labeller, replace(TEST_SENTENCE, **tree)) == expected
    with pytest.raises(RolecastError, match="new has no tree"):
        labeller.label([TEST_SENTENCE])


def test_auxiliary_language_contributes_roles_but_not_vocabulary(swahili):
    senses_only = replace_proposition_fields(swahili, arguments=(), arguments_annotated=False)
    auxiliary = [replace(sentence, words=tuple(word[::-1] for word in sentence.words)) for sentence in swahili]
    labeller = train_labeller([TrainingCorpus("sw", senses_only), TrainingCorpus("zu", auxiliary)])
    assert [role for role, _ in predict_labels(labeller)[0][1]] == ["Cook", "Produced_food"]
    assert predict_labels(labeller, auxiliary[0]) == []


def test_inventory_covers_unseen_lemmas_and_restricts_roles():
    def build_example(verb, *roles):
        proposition = Proposition((Span(0, 1),), f"{verb}.01", tuple(Argument(role, head=0) for role in roles))
        return Example("en", Sentence.from_words("1", [verb], propositions=(proposition,)), 1)

    senses = [
        Sense(name, "", (Role("ARG1", True, ""),), (LexicalUnit(name[:-3], "VERB"),)) for name in ("fall.01", "rise.02")
    ]
    examples = [build_example("fall", "ARG1"), build_example("eat", "ARG0", "ARGM-TMP")]
    lexicon = build_lexicon(examples, Inventory("propbank", None, senses))
    assert [candidate.sense for candidate in lexicon.find_sense_candidates("en", "rise", "rose")] == ["rise.02"]
    assert [candidate.sense for candidate in lexicon.find_sense_candidates("en", "blog", "blogs")] == ["blog.01"]
    assert [lexicon.roles[role_id] for role_id in lexicon.get_allowed_role_ids("rise.02")[2:]] == ["ARG1", "ARGM-TMP"]


def test_head_and_span_annotations_of_a_sentence_are_merged(swahili):
    [with_heads] = replace_proposition_fields(swahili[:1], arguments=(Argument("Ingestibles", head=2),))
    merged, unmatched = merge_heads_and_spans([with_heads, *swahili[:2]])
    assert merged.propositions[0].arguments == (Argument("Ingestibles", 2, (Span(2, 4),)),)
    assert unmatched == swahili[1]


@pytest.mark.parametrize(
    ("role", "second_probability", "positions_given", "expected"),
    [
        ("ARG0", 0.6, False, [2]),
        ("ARG0", 0.95, False, [2, 2]),
        ("ARGM-TMP", 0.6, False, [2, 2]),
        ("ARG0", 0.7, True, [2, 3]),
    ],
)
def test_core_role_repeats_only_with_high_probability(role, second_probability, positions_given, expected):
    roles = np.array([[2, 3], [2, 3]])
    probabilities = np.array([[0.99, 0.01], [second_probability, (1 - second_probability) / 2]])
    role_names = ["", "", role, "ARG1"]
    rows, ranks = decode_roles(np.zeros(2, int), roles, probabilities, role_names, positions_given=positions_given)
    assert roles[rows, ranks].tolist() == expected


def test_calibrated_confidence_matches_accuracy():
    outcomes = [(0.99, index < 800) for index in range(1000)] + [(0.7, index < 400) for index in range(1000)]
    assert fit_calibration(outcomes)([0.99, 0.7]) == pytest.approx([0.8, 0.4], abs=0.01)
    assert fit_calibration(outcomes[:10]) == Calibration()
