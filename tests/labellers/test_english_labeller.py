from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rolecast.formats import read_corpus
from rolecast.labellers import find_labeller, load_labeller
from rolecast.model import Argument, Coverage, Proposition, Sentence, Span

SENTENCE = Sentence.from_line("1", "The teacher will give the letter to her brother tomorrow .")


def label_sentence(sentence, *options):
    [labelled] = load_labeller("en").label([sentence], *options)
    return labelled


def collect_roles(sentences):
    return {
        (sentence.id, proposition.anchor, argument.head, argument.role)
        for sentence in sentences
        for proposition in sentence.propositions
        for argument in proposition.arguments
    }


def test_bundled_file_is_at_most_15_megabytes():
    assert find_labeller("en").stat().st_size <= 15e6


def test_predicts_senses_heads_and_spans():
    labelled = label_sentence(SENTENCE, None, "verbs")
    [proposition] = labelled.propositions
    assert (proposition.sense, labelled.coverage) == ("give.01", Coverage.FULL)
    assert [
        (argument.role, labelled.words[argument.head], labelled.label_text(argument))
        for argument in proposition.arguments
    ] == [
        ("ARG0", "teacher", "The teacher"),
        ("ARGM-MOD", "will", "will"),
        ("ARG1", "letter", "the letter"),
        ("ARG2", "brother", "to her brother"),
        ("ARGM-TMP", "tomorrow", "tomorrow"),
    ]
    assert all(0.5 < label.provenance.confidence < 1 for label in (proposition, *proposition.arguments))


def test_verbs_option_excludes_nouns_and_copulas():
    sentence = Sentence.from_line("1", "They gave up because the decision was final.", tokenized=False)
    senses = {proposition.sense for proposition in label_sentence(sentence).propositions}
    assert {"give_up.07", "decide.01", "be.01"} <= senses
    verbs = label_sentence(sentence, None, "verbs").propositions
    assert [proposition.predicate for proposition in verbs] == [(Span(1, 3),)]


def test_given_predicates_keep_their_senses():
    original = Proposition((Span(3, 4),), "hand.01", (Argument("ARG5", head=0),))
    [predicted] = label_sentence(replace(SENTENCE, propositions=(original,)), "predicates").propositions
    assert (predicted.sense, predicted.provenance, predicted.arguments[0].role) == ("hand.01", None, "ARG0")


@pytest.mark.parametrize(
    "recipient", [Argument("?", head=8), Argument("?", head=6), Argument("?", spans=(Span(6, 9),))]
)
def test_given_positions_may_use_either_head_convention(recipient):
    original = Proposition((Span(3, 4),), "?", (recipient, *(Argument("?", head=head) for head in (2, 5, 9))))
    [predicted] = label_sentence(replace(SENTENCE, propositions=(original,)), "positions").propositions
    assert predicted.sense == "give.01"
    assert [(argument.role, argument.head, argument.spans) for argument in predicted.arguments] == [
        ("ARG2", recipient.head or 8, (Span(6, 9),)),
        ("ARGM-MOD", 2, (Span(2, 3),)),
        ("ARG1", 5, (Span(4, 6),)),
        ("ARGM-TMP", 9, (Span(9, 10),)),
    ]


def test_input_tree_is_preserved_but_not_used():
    parsed = replace(SENTENCE, heads=(-1,) + (0,) * 10, relations=("x",) * 11)
    labelled = label_sentence(parsed)
    assert (labelled.heads, labelled.propositions) == (parsed.heads, label_sentence(SENTENCE).propositions)


@given(
    st.lists(
        st.lists(st.sampled_from(["she", "gave", "up", "is", "and", "to", ",", "'", "猫"]), max_size=12), max_size=3
    )
)
def test_labels_are_well_formed_and_independent_of_batching(texts):
    sentences = [Sentence.from_words("1", words) for words in texts]
    batched = load_labeller("en").label(sentences)
    assert batched == [label_sentence(sentence) for sentence in sentences]
    for sentence in batched:
        for proposition in sentence.propositions:
            arguments = proposition.arguments
            tokens = [
                token for argument in arguments if argument.head != proposition.anchor for token in argument.tokens
            ]
            assert len({*tokens, *proposition.tokens}) == len(tokens) + len(proposition.tokens)
            assert all(
                argument.head in argument.tokens and argument.tokens[-1] < len(sentence.words) for argument in arguments
            )


def test_role_f1_on_web_text(data):
    sample = islice(read_corpus(data / "ewt" / "dev.conllu.gz"), 300)
    gold = [sentence for sentence in sample if sentence.coverage == Coverage.FULL]
    labelled = load_labeller("en").label(Sentence.from_words(sentence.id, sentence.words) for sentence in gold)
    expected, predicted = collect_roles(gold), collect_roles(labelled)
    assert 2 * len(expected & predicted) / (len(expected) + len(predicted)) > 0.7
