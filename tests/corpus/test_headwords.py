import csv

import pytest
from msgspec.structs import replace
from parsed_sentences import parse_sentence
from toy import build_proposition

from rolecast.corpus.headwords import Headwords
from rolecast.model import Span
from rolecast.model.lexical_entries import get_lexical_entry
from rolecast.report.lexicon import build_lexicon, count_entries
from rolecast.report.lexicon_csv import write_lexicon


def build_clause(tokens, sense="go.01"):
    """Return the parsed ``tokens``, whose root is a predicate with ``sense``."""
    root = next(index for index, token in enumerate(tokens.split()) if "/root" in token)
    return parse_sentence(tokens, build_proposition(root, sense))


def list_headwords(sentences):
    headwords = Headwords.from_sentences(sentences)
    return [headwords.get_lemma(get_lexical_entry(sentence, sentence.propositions[0])) for sentence in sentences]


def test_separated_and_joined_particle_verbs_are_one_entry():
    clauses = [
        "kehrte/kehren/VERB/-1/root zurück/zurück/ADP/0/compound:prt",
        "zurückgekehrt/zurückkehren/VERB/-1/root",
        "ging/gehen/VERB/-1/root fort/fort/ADP/0/compound:prt",
    ]
    assert list_headwords(list(map(build_clause, clauses))) == ["zurückkehren", "zurückkehren", "fortgehen"]


def test_particles_stay_separate_unless_the_joined_form_has_the_same_sense():
    separated = build_clause("set/set/VERB/-1/root up/up/ADP/0/compound:prt", "set_up.03")
    assert list_headwords([separated, build_clause("upset/upset/VERB/-1/root", "upset.01")]) == ["set up", "upset"]


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        (
            [
                "se/se/PRON/1/expl/Reflex=Yes souvenir/souvenir/VERB/-1/root",
                "se/se/PRON/1/expl/Reflex=Yes taire/taire/VERB/-1/root",
                "s'/se/PRON/1/expl/Reflex=Yes opposer/opposer/VERB/-1/root",
                "nous/nous/PRON/1/expl/Person=1|Reflex=Yes souvenons/souvenir/VERB/-1/root",
                "me/me/PRON/1/expl/Person=1|Reflex=Yes fier/fier/VERB/-1/root",
                "nous/nous/PRON/1/expl/Person=1|Reflex=Yes occupons/occuper/VERB/-1/root",
            ],
            ["se souvenir", "se taire", "s'opposer", "se souvenir", "se fier", "s'occuper"],
        ),
        (["bać/bać/VERB/-1/root się/się/PRON/0/expl:pv"], ["bać się"]),
        (["boję/bać/VERB/-1/root się/się/PRON/0/expl:pv"], ["bać (pronominal)"]),
    ],
)
def test_the_citation_form_of_pronominal_verbs_is_learned(clauses, expected):
    assert list_headwords(list(map(build_clause, clauses))) == expected


def test_the_lexicon_spells_lemmas_and_prepositions_as_the_corpus_does(tmp_path):
    turkish = parse_sentence(
        "ona/o/PRON/2/obl karşı/karşı/ADP/0/case çalıştı/çalış/VERB/-1/root", build_proposition(2, "work.01", ARG1=0)
    )
    spellings = ["ştie/şti/VERB/-1/root"] * 2 + ["știe/ști/VERB/-1/root", "İstedi/İste/VERB/-1/root"]
    write_lexicon(tmp_path / "a.csv", build_lexicon(*count_entries([turkish, *map(build_clause, spellings)])), None)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["lemma"], row["count"]) for row in rows] == [("şti", "3"), ("çalış", "1"), ("İste", "1")]
    assert rows[1]["role patterns"] == "ARG1=obl(karşı) ×1"


def test_a_form_that_the_lemmatizer_left_inflected_joins_its_lemma():
    verbs = [(f"mot{letter}er", "x.01") for letter in "abcdefghij"] + [("demander", "ask.01"), ("fonder", "base.02")]
    verbs += [("fondre", "base.02"), ("rendre", "x.01"), ("Demandez", "ask.01"), ("fondu", "melt.01")]
    sentences = [build_clause(f"{verb}/{verb}/VERB/-1/root", sense) for verb, sense in verbs]
    assert list_headwords(sentences)[-4:] == ["fondre", "rendre", "demander", "fondu"]


def test_a_fixed_phrase_keeps_its_agreement():
    proposition = replace(build_proposition(1, "People"), predicate=(Span(0, 2),), head=1)
    phrases = ["Toată/tot/DET/1/det lumea/lume/NOUN/-1/root"] * 2 + ["toate/tot/DET/1/det lumile/lume/NOUN/-1/root"]
    assert list_headwords([parse_sentence(tokens, proposition) for tokens in phrases]) == ["toată lumea"] * 3
