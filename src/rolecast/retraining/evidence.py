"""The evidence on a pair's labels: the transfer's labels, the retrained labeller's, and the aligned source's."""

from collections import defaultdict
from functools import cached_property

from rolecast.annotations.rules.features import FeatureExtractor
from rolecast.model import Argument, Pair, Proposition, Sentence, get_confidence, to_lookup_form
from rolecast.retraining.classifier import PRIOR, Features

_DENSE_SCALE = 3.0
"""Multiplies the few features that every candidate has, which weakens their regularization."""
_PRIORS = {(True, True): 2.0, (True, False): 0.5, (False, True): -0.5, (False, False): -2.0}
"""The log-odds of a label, by whether the transfer and the labeller propose it."""


class Evidence:
    """``pair`` has the transfer's labels, and ``prediction`` is its target as the retrained labeller labels it."""

    def __init__(self, pair: Pair, prediction: Sentence) -> None:
        self.pair, self.target = pair, pair.target
        self.automatic, self.predicted = _index_by_anchor(pair.target), _index_by_anchor(prediction)
        self.source_propositions = _index_by_anchor(pair.source)
        self.predictions_by_sense = {(anchor, label.sense): label for anchor, label in self.predicted.items()}
        """The labeller's arguments for each anchor and sense, including senses that it did not predict itself."""

    @cached_property
    def extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.target)

    @cached_property
    def _source_tokens(self) -> dict[int, list[int]]:
        source_tokens = defaultdict(list)
        for link in sorted(self.pair.links, key=lambda link: -link.probability):
            if link.sure:
                source_tokens[link.target].append(link.source)
        return source_tokens

    def get_source_tokens(self, token: int) -> list[int]:
        """Return the source tokens that are linked to the target ``token``, the most probable first."""
        return self._source_tokens.get(token, [])

    def find_source_proposition(self, anchor: int) -> Proposition | None:
        """Return the source proposition whose predicate is linked to the target token ``anchor``, if any."""
        return next(filter(None, map(self.source_propositions.get, self.get_source_tokens(anchor))), None)

    def describe_token(self, token: int) -> dict[str, str]:
        """Return the attributes of the target ``token`` by name. Without a parser, its source token has the syntax."""
        target, source = self.target, self.pair.source
        word = to_lookup_form(target.words[token])
        source_token = next(iter(self.get_source_tokens(token)), None)
        return {
            "lemma": get_lemma(target, token),
            "suffix": word[-2:],
            "tag": target.get_tag(token),
            "relation": target.relations[token] if target.relations else "",
            "source lemma": "" if source_token is None else get_lemma(source, source_token),
            "source tag": "" if source_token is None else source.get_tag(source_token),
            "source relation": "" if source_token is None else source.get_relation(source_token),
        }


def get_lemma(sentence: Sentence, token: int) -> str:
    """Return the lookup form of the lemma of ``token`` in ``sentence``, or of the word if there are no lemmas."""
    return to_lookup_form((sentence.lemmas or sentence.words)[token])


def build_vote_features(automatic: Argument | Proposition | None, predicted: Argument | Proposition | None) -> Features:
    """Return the features of a candidate that the transfer has as ``automatic``, and the labeller as ``predicted``."""
    votes = automatic is not None, predicted is not None
    features = {"bias": 1.0, f"votes {votes}": 1.0}
    if automatic:
        origin = "projected" if automatic.provenance and automatic.provenance.source else "added"
        features |= {origin: 0.5, f"{origin} confidence": get_confidence(automatic) - 0.5}
    if predicted:
        features["labeller confidence"] = 2 * (get_confidence(predicted) - 0.7)
    return scale_dense_features(features) | {PRIOR: _PRIORS[votes]}


def scale_dense_features(features: Features) -> Features:
    """Return ``features``, scaled so that they are regularized less than lexical ones."""
    return {name: value * _DENSE_SCALE for name, value in features.items()}


def _index_by_anchor(sentence: Sentence) -> dict[int, Proposition]:
    return {label.anchor: label for label in sentence.propositions if label.anchor is not None}
