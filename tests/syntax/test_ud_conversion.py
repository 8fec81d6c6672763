"""Conversion of spaCy's other annotation schemes, and of its tags and features, to Universal Dependencies."""

import pytest
import spacy
from spacy.tokens import Doc

from rolecast.model import Sentence
from rolecast.syntax import load_analyzer
from rolecast.syntax.chunks import find_tokens_by_window
from rolecast.syntax.spacy_parser import SpacyParser
from rolecast.syntax.ud_conversion import DependencyTree, get_ud_converter
from rolecast.syntax.ud_values import to_universal_features, to_universal_tags

CHINESE, MACEDONIAN = ("dobj", "nmod:assmod"), ("pobj", "pozm")


@pytest.mark.parametrize(
    ("scheme", "tokens", "expected"),
    [
        (
            CHINESE,
            "他/PRON/nsubj/3 在/ADP/case/2 北京/PROPN/nmod:prep/3 买/VERB/root/-1 书/NOUN/dobj/3",
            "nsubj/3 case/2 obl/3 root/-1 obj/3",
        ),
        (
            CHINESE,
            "书/NOUN/nsubjpass/3 被/X/auxpass/3 老师/NOUN/nsubj/3 拿走/VERB/root/-1",
            "nsubj:pass/3 aux:pass/3 obl:agent/3 root/-1",
        ),
        (
            CHINESE,
            "她/PRON/nsubj/3 把/X/aux:ba/3 门/NOUN/dep/3 关上/VERB/root/-1",
            "nsubj/3 case/2 obl:patient/3 root/-1",
        ),
        (CHINESE, "对/ADP/case/1 经济/NOUN/nmod:prep/2 看法/NOUN/root/-1", "case/1 nmod:prep/2 root/-1"),
        (
            MACEDONIAN,
            "Живее/VERB/root/-1 во/ADP/prep/0 голем/ADJ/att/3 град/NOUN/nsubj/1 на/ADP/prep/3 река/NOUN/iobj/4",
            "root/-1 case/3 amod/3 obl/0 case/5 nmod/3",
        ),
        (MACEDONIAN, "Оди/VERB/root/-1 со/ADP/prep/2 воз/NOUN/pobj/0", "root/-1 case/2 obl/0"),
    ],
)
def test_scheme_is_converted(scheme, tokens, expected):
    words, tags, relations, heads = zip(*(token.split("/") for token in tokens.split()), strict=True)
    tree = DependencyTree(Sentence.from_words("1", words, tags=tags, relations=relations, heads=tuple(map(int, heads))))
    get_ud_converter(scheme)(tree)
    assert " ".join(map("{}/{}".format, tree.relations, tree.heads)) == expected


def test_tags_and_features_are_valid():
    assert to_universal_tags(["SPACE", "CONJ", "", "NOUN"]) == ["X", "CCONJ", "X", "NOUN"]
    assert to_universal_features("Case=Nom,Acc|NumType=Card|Number=Sing|Number[psor]=Plur|Reading=イキ") == (
        "Case=Acc,Nom|Number=Sing|Number[psor]=Plur|NumType=Card"
    )
    [sentence] = load_analyzer("fr").analyze([Sentence.from_line("1", "Il habite au deuxième étage .")])
    assert "Number=Sing|NumType=Ord" in sentence.features[3]


def test_lemmas_of_morphological_tokenizer_are_kept():
    """Like spaCy's Japanese tokenizer, this one sets the lemmas and tags, and the pipeline has no lemmatizer."""
    nlp = spacy.blank("xx")
    nlp.tokenizer = lambda text: Doc(
        nlp.vocab, list(text), [False] * len(text), lemmas=list(text.upper()), pos=["NOUN"] * len(text)
    )
    [sentence] = SpacyParser(nlp, lambda text: []).parse([Sentence.from_line("1", "a bc d")])
    assert (sentence.lemmas, sentence.tags) == (("A", "bc", "D"), ("NOUN",) * 3)


def test_windows_do_not_split_tokens():
    def find_triples(text):
        assert len(text.encode()) < 49_149
        return [(start, min(start + 3, len(text))) for start in range(0, len(text), 3)]

    assert find_tokens_by_window(find_triples, "図書館" * 9000) == [(start, start + 3) for start in range(0, 27_000, 3)]
