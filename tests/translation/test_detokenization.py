"""Detokenization and segmentation of translation input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rolecast.translation.detokenization import bisect_text, detokenize_text, split_sentences


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ("`` We ca n't stay , '' she said ( twice ) . ", '"We can\'t stay," she said (twice).'),
        ('He wrote " yes " and " no " -LRB- 5 % -RRB- !', 'He wrote "yes" and "no" (5%)!'),
        ("Ann 's Oslo -based firm paid $ 4 for the boys ' tea", "Ann's Oslo-based firm paid $4 for the boys' tea"),
        ("It fell .5 to -3 , or so ...", "It fell .5 to -3, or so..."),
        ("a\tline\u2028break", "a line break"),
        ('"Clean text," she said, "isn\'t changed."', '"Clean text," she said, "isn\'t changed."'),
    ],
)
def test_tokens_are_detokenized(tokens, expected):
    assert detokenize_text(tokens, "en") == expected


def test_sentences_are_not_split_at_abbreviations():
    line = 'Prof. Ames of the U.S. Navy came home. "Good," we said. approx. nine stayed'
    assert split_sentences(line) == ["Prof. Ames of the U.S. Navy came home.", '"Good," we said. approx. nine stayed']
    assert split_sentences("It shut in 1990. Few came (two). Why?") == ["It shut in 1990.", "Few came (two).", "Why?"]
    assert split_sentences("猫睡了。狗吃了。") == ["猫睡了。", "狗吃了。"]


def test_text_is_bisected_at_strongest_punctuation():
    assert bisect_text("it rained; we ran, and they hid") == ["it rained;", "we ran, and they hid"]


@given(st.text('ab A.,;("。 ', min_size=2).map(str.strip).filter(lambda text: len(text) > 1))
def test_segmentation_preserves_all_characters(text):
    for segments in (bisect_text(text), split_sentences(text)):
        assert all(segments)
        assert "".join(segments).replace(" ", "") == text.replace(" ", "")
