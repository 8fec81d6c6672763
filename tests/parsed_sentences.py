"""A builder of parsed and labelled sentences, for the tests of lexicons and queries."""

from msgspec.structs import replace

from rolecast.model import Coverage, Sentence


def parse_sentence(tokens, *propositions, id="s"):
    """Return a sentence with ``propositions``. ``tokens`` has a 0-based ``word/lemma/TAG/head/relation[/features]``."""
    rows = [[*token.split("/"), "_"][:6] for token in tokens.split()]
    words, lemmas, tags, heads, relations, features = zip(*rows, strict=True)
    sentence = Sentence.from_words(id, words, lemmas=lemmas, tags=tags, heads=tuple(map(int, heads)))
    return replace(sentence, relations=relations, features=features, propositions=propositions, coverage=Coverage.FULL)
