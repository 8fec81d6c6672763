"""The features of a label that a rule's conditions can test.

Without a parser, the features are limited to words, label names, method and confidence. Feature names and values,
such as "the obj of the predicate", are stored in rules, so their text is a released format.
"""

from functools import cached_property

from rolecast.annotations.sentence_review import Decision, Label
from rolecast.model import ROOT, Sentence, to_lookup_form

Features = dict[str, str]

FEATURE_DESCRIPTIONS = {
    "sense": "the sense is {}",
    "role": "the role is {}",
    "predicate": "the predicate is “{}”",
    "object": "its object is “{}”",
    "voice": "the predicate is {}",
    "word": "the word is “{}”",
    "tag": "the word is tagged {}",
    "relation": "the word's relation is {}",
    "governor": "the word depends on “{}”",
    "marker": "its preposition or conjunction is “{}”",
    "path": "the word is {}",
    "side": "it comes {} the predicate",
    "confidence": "its confidence is {}",
    "method": "the method is “{}”",
    "lacks": "the predicate has {}",
    **{boundary: f"its {boundary} word is “{{}}”" for boundary in ("first", "last")},
    **{boundary: f"the word {boundary} it is “{{}}”" for boundary in ("before", "after")},
    **{f"{boundary} tag": f"its {boundary} word is tagged {{}}" for boundary in ("first", "last")},
    **{f"{boundary} tag": f"the word {boundary} it is tagged {{}}" for boundary in ("before", "after")},
}
_CONFIDENCE_BINS = ((0.1, "below 10"), (0.25, "10 to 25"), (0.5, "25 to 50"), (2.0, "50 or more"))
_DISTANT_PATH = "far from the predicate in the tree"
_MAX_PATH_DEPTH = 2


def get_lemma(sentence: Sentence, token: int) -> str:
    """Return the normalized lemma at index ``token`` of ``sentence``, or the word if there are no lemmas."""
    return to_lookup_form((sentence.lemmas or sentence.words)[token])


class FeatureExtractor:
    """Extracts features from ``sentence``, and caches its dependency paths."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.has_tree = bool(sentence.heads and sentence.relations)
        self._paths: dict[int, dict[int, str]] = {}

    @cached_property
    def dependents(self) -> list[dict[str, int]]:
        """Each token's first dependent of each relation."""
        dependents: list[dict[str, int]] = [{} for _ in range(len(self.sentence.words) + 1)]
        for token, head in enumerate(self.sentence.heads if self.has_tree else ()):
            dependents[head].setdefault(self.sentence.relations[token], token)
        return dependents

    def get_paths(self, anchor: int) -> dict[int, str]:
        """Return the dependency path, such as "the obj of the predicate", to each token near the token ``anchor``."""
        if anchor not in self._paths:
            heads, relations = (self.sentence.heads, self.sentence.relations) if self.has_tree else ((), ())
            paths = {anchor: "the predicate"}
            if heads and heads[anchor] != ROOT:
                paths[heads[anchor]] = f"the predicate's {relations[anchor]} governor"
            for _ in range(_MAX_PATH_DEPTH):
                children = ((token, head) for token, head in enumerate(heads) if head in paths and token not in paths)
                paths |= {token: f"the {relations[token]} of {paths[head]}" for token, head in children}
            self._paths[anchor] = {token: path for token, path in paths.items() if token != anchor}
        return self._paths[anchor]

    def extract_label_features(self, decision: Decision, predicate: Label | None) -> Features:
        """Return the features of ``decision``, which is an argument of ``predicate`` or, if that is None, a predicate.

        They describe the automatic label, so that no rule depends on whether another is enabled.
        """
        label = decision.original_label
        features = self.extract_token_features(self.find_head(label), predicate or label)
        features |= self._extract_boundary_features(label)
        if label.name:
            features["role" if predicate else "sense"] = label.name
        if provenance := decision.provenance:
            features["method"] = provenance.method
            features["confidence"] = next(name for limit, name in _CONFIDENCE_BINS if provenance.confidence < limit)
        return features

    def find_head(self, label: Label) -> int | None:
        """Return the head of ``label``, or else its first token whose governor is outside it. None if unexpressed."""
        if label.head is not None:
            return label.head
        tokens, heads = label.tokens, self.sentence.heads
        return next((token for token in tokens if not heads or heads[token] not in tokens), None)

    def extract_token_features(self, token: int | None, predicate: Label) -> Features:
        """Return the features of ``predicate`` and, unless it is None, of ``token`` as the head of an argument."""
        sentence, anchor = self.sentence, predicate.head
        features = {"sense": predicate.name} if predicate.name else {}
        if anchor is not None:
            features["predicate"] = get_lemma(sentence, anchor)
            dependents = self.dependents[anchor]
            if "obj" in dependents:
                features["object"] = get_lemma(sentence, dependents["obj"])
            if self.has_tree:
                is_reflexive = any(relation.startswith("expl:") and relation != "expl:subj" for relation in dependents)
                is_passive = "aux:pass" in dependents or "nsubj:pass" in dependents
                features["voice"] = "reflexive" if is_reflexive else "passive" if is_passive else "active"
        if token is None:
            return features
        features["word"] = get_lemma(sentence, token)
        if sentence.tags:
            features["tag"] = sentence.tags[token]
        if anchor is not None and token != anchor:
            features["side"] = "before" if token < anchor else "after"
            if self.has_tree:
                features["path"] = self.get_paths(anchor).get(token, _DISTANT_PATH)
        if self.has_tree:
            features["relation"] = sentence.relations[token]
            if sentence.heads[token] != ROOT:
                features["governor"] = get_lemma(sentence, sentence.heads[token])
            dependents = self.dependents[token]
            if (marker := dependents.get("case", dependents.get("mark"))) is not None:
                features["marker"] = get_lemma(sentence, marker)
        return features

    def _extract_boundary_features(self, label: Label) -> Features:
        if not label.spans:
            return {}
        sentence, start, end = self.sentence, label.spans[0].start, label.spans[-1].end
        features = {}
        for boundary, token in (("before", start - 1), ("first", start), ("last", end - 1), ("after", end)):
            if 0 <= token < len(sentence.words):
                features[boundary] = to_lookup_form(sentence.words[token])
                if sentence.tags:
                    features[f"{boundary} tag"] = sentence.tags[token]
        return features
