import pytest
from msgspec.structs import replace
from parsed_sentences import parse_sentence
from toy import build_proposition, build_sentence

from rolecast.corpus.predicate_records import describe_predicate
from rolecast.corpus.query import PredicateQuery
from rolecast.model import Span
from rolecast.model.lexical_entries import get_lexical_entry

SENTENCE = parse_sentence(
    "Bücher/Buch/NOUN/4/nsubj:pass wurden/werden/AUX/4/aux:pass vom/von/ADP/3/case Rat/Rat/NOUN/4/obl:agent "
    "übergeben/übergeben/VERB/-1/root und/und/CCONJ/7/cc Anna/Anna/PROPN/7/nsubj spricht/sprechen/VERB/4/conj "
    "von/von/ADP/9/case Köln/Köln/PROPN/7/obl",
    build_proposition(4, "give.01", ARG1=0, ARG0=3),
    build_proposition(7, "speak.01", ARG0=6, ARG1=(8, 10)),
)


@pytest.mark.parametrize(
    ("conditions", "expected_senses"),
    [
        ({}, ["give.01", "speak.01"]),
        ({"role": "A0", "preposition": "von"}, ["give.01"]),
        ({"role": "arg1", "preposition": "von"}, ["speak.01"]),
        ({"lemma": "sprechen", "role": "ARG0", "preposition": "von"}, []),
        ({"lemma": "UBERGEBEN"}, ["give.01"]),
        ({"lemma": "geben"}, []),
        ({"lemma": "*geben|spr*en"}, ["give.01", "speak.01"]),
        ({"sense": "give.*"}, ["give.01"]),
        ({"sense": "giv..01"}, []),
        ({"sense": "speak.01", "lemma": "übergeben"}, []),
        ({"relation": "nsubj"}, ["give.01", "speak.01"]),
        ({"relation": "nsubj:pass"}, ["give.01"]),
        ({"text": "von koln"}, ["give.01", "speak.01"]),
        ({"text": "Köl"}, []),
        ({"text": "Köl*", "role": "ARG*"}, ["speak.01"]),
        ({"text": "vom Rat", "role": "ARG0"}, ["give.01"]),
        ({"text": "Rat", "role": "ARG1"}, []),
        ({"text": "?"}, []),
        ({"lemma": "*e" * 200 + "x"}, []),
    ],
)
def test_conditions_hold_of_one_predicate_and_one_argument(conditions, expected_senses):
    assert [match.sense for match in PredicateQuery(**conditions).find_propositions(SENTENCE)] == expected_senses


@pytest.mark.parametrize(
    ("text", "word"), [("他们昨天到达北京", "到达"), ("Işık geldi", "ışık"), ("știe", "ştie"), ("l’idée", "idee")]
)
def test_text_is_found_in_any_script(text, word):
    assert PredicateQuery(text=word).matches_text(text)


def test_antecedent_has_no_relation_or_preposition_for_the_relative_clause():
    sentence = parse_sentence(
        "von/von/ADP/1/case Leuten/Leute/NOUN/-1/root die/der/PRON/3/nsubj lesen/lesen/VERB/1/acl",
        build_proposition(3, "read.01", ARG0=1),
    )
    [argument] = describe_predicate(sentence, sentence.propositions[0]).arguments
    assert (argument.relation, argument.preposition) == ("", "")


@pytest.mark.parametrize(
    ("tokens", "sense", "expected"),
    [
        ("kehrte/kehren/VERB/-1/root er/er/PRON/0/nsubj zurück/zurück/ADP/0/compound:prt", None, "kehren zurück"),
        ("devam/devam/NOUN/-1/root ediyor/etmek/VERB/0/compound:lvc", "continue.01", "devam etmek"),
        ("souviens/souvenir/VERB/-1/root toi/toi/PRON/0/expl/Reflex=Yes", "remember.01", "souvenir (pronominal)"),
        ("pense/penser/VERB/-1/root soi/soi/PRON/0/obl/Reflex=Yes", "think.01", "penser"),
        ("prend/prendre/VERB/-1/root fin/fin/NOUN/0/obj", "take.LV", "prendre fin"),
        ("çalıştı/çalış/VERB/-1/root", "work.01", "çalış"),
    ],
)
def test_lexical_entry_is_derived_from_the_tree(tokens, sense, expected):
    sentence = parse_sentence(tokens, build_proposition(0, sense))
    assert get_lexical_entry(sentence, sentence.propositions[0]).lemma == expected


@pytest.mark.parametrize(
    ("lexical_unit", "expected"),
    [(None, ("devam ediyor", "")), ("devam etmek.v", ("devam etmek", "VERB")), ("devam etmek", ("devam etmek", ""))],
)
def test_lexical_unit_overrides_the_words(lexical_unit, expected):
    proposition = replace(build_proposition(0, None), predicate=(Span(0, 2),), lexical_unit=lexical_unit)
    entry = get_lexical_entry(build_sentence("devam ediyor", proposition), proposition)
    assert (entry.lemma, entry.tag) == expected
