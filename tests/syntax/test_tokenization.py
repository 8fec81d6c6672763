"""Word segmentation in any script, and the normalized text that tokenizers and models see."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import build_proposition, write_lines

import rolecast
from rolecast.labellers import TrainingCorpus, load_labeller, train_labeller
from rolecast.model import Coverage, Sentence, to_lookup_form
from rolecast.model.normalization import normalize_text, normalize_with_offsets
from rolecast.model.segmentation import iter_provisional_tokens
from rolecast.syntax import load_analyzer

UNSPACED_TEXTS = [
    ("zh", "学生 在 2019 年 参观 了 学校 。"),
    ("yue", "老師 今日 休息 。"),
    ("ja", "学生 は 図書館 で 本 を 読む 。"),
    ("th", "แมว กิน ปลา"),
    ("lo", "ແມວ ກິນ ປາ"),
    ("km", "ឆ្មា ស៊ី ត្រី ។"),
    ("am", "ድመት ፡ ዓሣ ፡ በላች"),
]


def tokenize_text(language, text):
    return load_analyzer(language, "none").tokenize([Sentence.from_line("1", text, tokenized=False)])[0].words


def get_labels(sentence):
    return [
        (
            proposition.sense,
            proposition.predicate,
            [(argument.role, argument.spans) for argument in proposition.arguments],
        )
        for proposition in sentence.propositions
    ]


@pytest.mark.parametrize(("language", "segmented"), UNSPACED_TEXTS)
def test_script_without_spaces_is_segmented(language, segmented):
    text = segmented.replace(" ", "")
    assert list(tokenize_text(language, text)) == segmented.split()
    assert list(tokenize_text("qaa", text)) == segmented.split()
    assert [text[start:end] for start, end in iter_provisional_tokens(text)] == segmented.split()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("vi", "Con mèo ăn cá, rồi ngủ.", "Con mèo ăn cá , rồi ngủ ."),
        ("ko", "고양이가 생선을 먹었다.", "고양이가 생선을 먹었다 ."),
        ("zh", "😀𠮷学生休息。", "😀 𠮷 学生 休息 。"),
        ("th", "ตา\u200bกลม", "ตา\u200b กลม"),
        ("en", "It's called 学生食堂, isn't it?", "It 's called 学生 食堂 , is n't it ?"),
        ("en", "WE CAN'T, I'M SURE, AND CANNOT SHOW ID", "WE CA N'T , I 'M SURE , AND CAN NOT SHOW ID"),
        ("en", "O'BRIEN doesn´t, isn`t, won‘t, canʼt", "O'BRIEN does n´t , is n`t , wo n‘t , ca nʼt"),
        ("en", "‘Tea’ isn&apos;t &quot;hot&quot;", "‘ Tea ’ is n&apos;t &quot; hot &quot;"),
        ("en", "It isn &apos;t", "It isn &apos;t"),
        ("en", "\ufeffA \u200b \u200ecof\u00adfee\u200f, ﬁne.", "\ufeffA \u200ecof\u00adfee\u200f , ﬁne ."),
        ("fr", "L´eau qu‘il boit", "L´ eau qu‘ il boit"),
        ("en", f"Go {'=' * 60} now{'!' * 5000}", f"Go {'=' * 60} now {'!' * 5000}"),
        ("en", f"(https://example.org/{'page/' * 30}a)", f"( https://example.org/{'page/' * 30}a )"),
    ],
    ids=lambda value: value[:20],
)
def test_tokens(language, text, expected):
    assert tokenize_text(language, text) == tuple(expected.split(" "))


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Cof\u00adfee\u200e", "coffee"),
        ("\u202bשלום\u202c", "שלום"),
        ("Auf\u200clage", "auflage"),
        ("oﬃce", "office"),
        ("ﻻ", "لا"),
        ("&apos;t", "'t"),
        ("&amp;quot;", '"'),
        ("&amp;amp;", "&"),
        ("&#91;", "["),
        ("@-@", "-"),
        ("N´T", "n't"),
        ("`s", "'s"),
        ("quʼ", "qu'"),
        ("Şi", "și"),
    ],
)
def test_lookup_form_is_normalized(word, expected):
    assert to_lookup_form(word) == expected


@pytest.mark.parametrize(
    "word", ["``", "‘", "5′", "r&d", "&", "cœur", "so‘z", "m²", "，", "می\u200cرود", "👩\u200d🍳", "\u200b"]
)
def test_ordinary_word_is_its_own_lookup_form(word):
    assert to_lookup_form(word) == word


@given(st.lists(st.sampled_from([*"ae ´`ﬁ\u0301\u00ad\u200b\u200cก字\u1100\u1161", "&apos;", "@-@"])).map("".join))
def test_offsets_refer_to_original_text(text):
    normalized, offsets = normalize_with_offsets(text)
    assert (normalized or text) == normalize_text(text)
    assert len(offsets) == len(normalized) + 1
    assert list(offsets) == sorted(offsets)
    assert offsets[-1] <= len(text)


@pytest.mark.parametrize(
    "variant",
    [
        "The baker didn't ﬁn\u00adish the \u200bcake\u200e.",
        "The baker didn´t finish the cake.",
        "The baker DIDN'T finish the cake.",
        "The baker didn&apos;t finish the cake.",
    ],
)
def test_variant_spelling_changes_no_label(variant):
    expected, actual = rolecast.label_text(["The baker didn't finish the cake.", variant])
    assert get_labels(actual) == get_labels(expected)
    assert "ARGM-NEG" in {argument.role for argument in actual.arguments}
    assert actual.text == variant


@pytest.mark.parametrize("contraction", ["won &apos;t", "don 't", "Don &apos;t", "WON 'T"])
def test_moses_contraction_is_labelled_as_negation(contraction):
    line = f"Bakers {contraction} sell the cake ."
    [sentence] = load_labeller("en").label([Sentence.from_line("1", line)])
    [proposition] = [proposition for proposition in sentence.propositions if not proposition.sense.startswith("do.")]
    assert (proposition.sense, sentence.words) == ("sell.01", tuple(line.split()))
    assert ("ARGM-NEG", 2) in {(argument.role, argument.head) for argument in proposition.arguments}


def test_generated_sense_is_spelled_as_in_text():
    verbs = [
        first + second for first in ("ba", "ge", "ko", "su", "ta", "yü") for second in ("ldi", "rdu", "ktı", "zdı")
    ]
    sentences = [
        Sentence.from_line(
            verb, f"Ali {verb}", propositions=(build_proposition(1, f"{verb}.01", ARG0=0),), coverage=Coverage.FULL
        )
        for verb in verbs
    ]
    [sentence] = train_labeller([TrainingCorpus("tr", sentences)], workers=1).label(
        [Sentence.from_line("1", "Ali düştü")]
    )
    assert [proposition.sense for proposition in sentence.propositions] == ["düştü.01"]


def test_chinese_transfer_needs_no_pipeline(tmp_path):
    source = write_lines(tmp_path / "en.txt", ["Students visited schools"])
    target, links = (
        write_lines(tmp_path / "zh.txt", ["学生参观了学校"]),
        write_lines(tmp_path / "links", ["0-0 1-1 2-3"]),
    )
    options = {"source_lang": "en", "target_lang": "zh", "source_model": "en", "workers": 1}
    [pair] = rolecast.transfer(source, target, links=links, output=tmp_path / "run", **options).pairs()
    assert [pair.target.label_text(proposition) for proposition in pair.target.propositions] == ["参观"]


def test_lemma_has_cedilla_unless_language_uses_comma_below():
    [english] = load_analyzer("en").analyze([Sentence.from_line("1", "We met Ayşe")])
    assert english.lemmas[-1].lower() == "ayşe"
    cedilla, comma = load_analyzer("ro").analyze([Sentence.from_line("1", f"Ea {word}") for word in ("ştie", "știe")])
    assert cedilla.lemmas == comma.lemmas
