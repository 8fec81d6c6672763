import re
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rolecast.errors import RolecastError
from rolecast.model import ROOT, Argument, Proposition, Sentence, Span
from rolecast.syntax import Analyzer, check_language, get_analyzer_name, load_analyzer
from rolecast.syntax.matrix_ops import multiply_matrices


def build_raw_sentence(text, **fields):
    return Sentence.from_line("1", text, tokenized=False, **fields)


def get_analysis(sentence):
    return sentence.lemmas, sentence.tags, sentence.features, sentence.heads, sentence.relations


def parse_arcs(language, text):
    [sentence] = load_analyzer(language).analyze([build_raw_sentence(text)])
    words = (*sentence.words, "ROOT")
    return {
        f"{words[head]} {name} {word}"
        for word, head, name in zip(sentence.words, sentence.heads, sentence.relations, strict=True)
    }


@pytest.mark.parametrize(
    ("code", "expected"), [("pt-BR", "pt"), ("FR", "fr"), ("deu", "de"), ("yue", "yue"), ("qaa", "qaa")]
)
def test_language_codes(code, expected):
    assert check_language(code) == expected


@pytest.mark.parametrize(("code", "hint"), [("french", r"fr \(French\)"), ("rp", "nearest"), ("", "ISO 639")])
def test_unknown_language_code_is_rejected_with_suggestions(code, hint):
    with pytest.raises(RolecastError, match=hint):
        check_language(code)


def test_resolving_pipeline_does_not_import_spacy():
    code = (
        "import sys; from rolecast.syntax.pipelines import find_pipeline; "
        "print(find_pipeline('en').name, find_pipeline('et').name, 'spacy' in sys.modules)"
    )
    english, estonian, is_imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert (english.partition("-")[0], estonian, is_imported) == ("en_core_web_sm", "none", "False")


@pytest.mark.parametrize(
    ("language", "pipeline", "message"),
    [
        ("lt", "lt_core_news_md", "spacy download lt_core_news_md.*'none'"),
        ("fr", "en_core_web_sm", "is for 'en'"),
        ("en", "json", "not a spaCy"),
    ],
)
def test_unusable_pipeline_is_rejected(language, pipeline, message):
    with pytest.raises(RolecastError, match=message):
        get_analyzer_name(language, pipeline)


def test_missing_default_pipeline_only_tokenizes_and_says_so(caplog):
    [sentence] = load_analyzer("ko").analyze([build_raw_sentence("비가 온다.")])
    assert (sentence.words, sentence.heads, get_analyzer_name("ko")) == (("비가", "온다", "."), (), "none")
    assert "spacy download ko_core_news_md" in caplog.text


def test_unsupported_language_is_only_tokenized():
    [sentence] = load_analyzer("sw").analyze([build_raw_sentence("Habari, dunia!")])
    assert (sentence.words, sentence.heads, sentence.tokenized) == (("Habari", ",", "dunia", "!"), (), True)


@given(st.text("aeé'’ş\u0301\u0327\u1100\u1161 \u00a0\t.,", max_size=20))
def test_tokens_are_the_text_without_its_spaces(text):
    [sentence] = load_analyzer("sw").tokenize([build_raw_sentence(text)])
    assert sentence.text == text
    assert sentence.words == tuple(text[start:end] for start, end in zip(sentence.starts, sentence.ends, strict=True))
    assert "".join("".join(sentence.words).split()) == "".join(text.split())
    assert all(word.strip() for word in sentence.words)


def test_labels_keep_their_characters():
    arguments = (
        Argument("Agent", spans=(Span(0, 1),), characters=(Span(0, 3),)),
        Argument("Part", spans=(Span(0, 1),), characters=(Span(0, 2),)),
        Argument("Theme", head=3),
        Argument("Goal", null_kind="DNI"),
    )
    untokenized = build_raw_sentence(
        "Ann's dog ate (bones).", propositions=(Proposition((Span(2, 3),), "Ingestion", arguments),)
    )
    [sentence] = load_analyzer("en", "none").tokenize([untokenized])
    [proposition] = sentence.propositions
    assert proposition.predicate == (Span(3, 4),)
    assert proposition.arguments == (
        replace(arguments[0], characters=()),
        arguments[1],
        Argument("Theme", head=5),
        arguments[3],
    )


def test_equivalent_surface_forms_get_same_analysis():
    texts = ["Je sais qu'il a été élu.", "Je sais qu’il a été élu.", "Je sais qu' il a été élu."]
    texts.append(unicodedata.normalize("NFD", texts[0]))
    *equivalents, split_apostrophe = load_analyzer("fr").analyze(
        [*map(build_raw_sentence, texts), Sentence.from_line("1", "Je sais qu ' il a été élu .")]
    )
    assert len(set(map(get_analysis, equivalents))) == 1
    assert split_apostrophe.tags == (*equivalents[0].tags[:3], "PUNCT", *equivalents[0].tags[3:])
    assert split_apostrophe.heads[3] == 2


def test_analysis_is_independent_of_batch():
    texts = [f"The {count} cooks stirred {'very ' * count}slowly. Then they left" for count in range(9)]
    sentences = [build_raw_sentence(text) for text in (*texts, "")]
    batched = load_analyzer("en").analyze(sentences)
    assert batched == [load_analyzer("en").analyze([sentence])[0] for sentence in sentences]
    assert all(sentence.heads.count(ROOT) == 1 for sentence in batched[:-1])


def test_matrix_product_is_correct_and_independent_of_row_index():
    x, y = np.random.default_rng(0).standard_normal((2, 23, 23), dtype=np.float32)
    assert np.allclose(multiply_matrices(x, y), x @ y, atol=1e-4)
    assert np.array_equal(multiply_matrices(x, y)[5:], multiply_matrices(x[5:], y))


def test_existing_tree_is_preserved_by_default():
    original = Sentence.from_words("1", ["Dogs", "bark"], heads=(ROOT, 0), relations=("top", "custom"))
    [preserved], [reanalyzed] = (
        load_analyzer("en").analyze([original]),
        load_analyzer("en").analyze([original], keep_existing=False),
    )
    assert (preserved.heads, preserved.relations, len(preserved.lemmas), preserved.analyzer) == (
        original.heads,
        original.relations,
        2,
        None,
    )
    assert "custom" not in reanalyzed.relations
    assert reanalyzed.analyzer == get_analyzer_name("en")


class ChainBackend:
    """A backend without spaCy, which splits at hyphens and attaches each token to the previous one."""

    name, pipeline = "chain-1.0", "chain"

    def load_tokenizer(self):
        return lambda text: [match.span() for match in re.finditer("[^-]+", text)]

    def load_parser(self):
        return self

    def parse(self, sentences):
        return [replace(sentence, heads=(ROOT, *range(len(sentence.words) - 1))) for sentence in sentences]


def test_analyzer_accepts_any_backend():
    analyzer = Analyzer("qaa", ChainBackend())
    [sentence] = analyzer.analyze([build_raw_sentence("a-b-c")])
    assert (sentence.words, sentence.heads, sentence.analyzer) == (("a", "b", "c"), (ROOT, 0, 1), "chain-1.0")


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "She climbed into the wagon.", {"climbed obl wagon", "wagon case into"}),
        ("en", "The soup is cold.", {"ROOT root cold", "cold cop is", "cold nsubj soup"}),
        ("en", "It was eaten by cats, dogs and mice.", {"eaten obl:agent cats", "cats conj mice", "mice cc and"}),
        ("en", "He left without paying.", {"left advcl paying", "paying mark without"}),
        ("de", "Sie hat das Buch in der Stadt gekauft.", {"ROOT root gekauft", "gekauft obl Stadt", "Stadt det der"}),
        ("de", "Das Haus wurde verkauft.", {"verkauft aux:pass wurde", "verkauft nsubj:pass Haus"}),
    ],
)
def test_trees_have_content_heads(language, text, expected):
    assert expected <= parse_arcs(language, text)
