"""The faster replacements for parts of a spaCy pipeline give the results of the originals."""

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from rolecast.syntax.attribute_rules import cache_attribute_rules
from rolecast.syntax.matrix_ops import multiply_matrices


@pytest.mark.parametrize("shape", [(0, 4, 4), (1, 1, 1), (6, 5, 32), (13, 301, 50)])
def test_matrix_product_handles_incomplete_tiles(shape):
    rng = np.random.default_rng(0)
    x, y = (rng.integers(-9, 9, size).astype(np.float32) for size in (shape[:2], shape[1:]))
    assert np.array_equal(multiply_matrices(x, y), x @ y)


def test_matrix_product_rejects_mismatched_shapes():
    with pytest.raises(ValueError, match="x has 3 columns, but y has 2 rows"):
        multiply_matrices(np.ones((2, 3), np.float32), np.ones((2, 3), np.float32))


def test_cached_attribute_rules_respect_tags_context_and_precedence():
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"TAG": "VBD"}]], {"LEMMA": "verb"})
    ruler.add([[{"LOWER": "a"}, {"LOWER": "saw"}]], {"LEMMA": "tool"}, index=1)
    ruler.add([[{"LOWER": {"IN": ["saw"]}, "TAG": "VBD"}]], {"LEMMA": "see"})
    ruler.add([[{"IS_SENT_START": True}]], {"LEMMA": "first"})
    words, tags = ["a", "saw", "saw", "a", "saw", "saw", "cut"], ["DT", "NN", "VBD", "DT", "VBD", "NN", "VBD"]
    expected_matches = ruler.match(Doc(nlp.vocab, words, tags=tags))
    cache_attribute_rules(nlp)
    assert ruler.match(Doc(nlp.vocab, words, tags=tags)) == expected_matches
    lemmas = [token.lemma_ for token in ruler(Doc(nlp.vocab, words, tags=tags))]
    assert lemmas == ["first", "tool", "see", "", "see", "", "verb"]
