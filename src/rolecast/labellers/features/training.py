"""Training the feature labeller's four networks."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from rolecast.labellers.corpus import Example
from rolecast.labellers.features.examples import ExampleBuilder
from rolecast.labellers.features.labeller import (
    BOUNDARY_NETWORK,
    PREDICATE_NETWORK,
    ROLE_NETWORK,
    SENSE_NETWORK,
    FeatureLabeller,
)
from rolecast.labellers.features.network import ChunkLoader, Hyperparameters, Network, cache_chunks, fit_network
from rolecast.labellers.features.predicates import PredicateFeaturizer
from rolecast.labellers.features.roles import RoleFeaturizer
from rolecast.labellers.labeller import ModelInfo
from rolecast.utils.progress import show_progress
from rolecast.utils.workers import split_into_batches

_HYPERPARAMETERS = {
    ROLE_NETWORK: Hyperparameters(
        width=64,
        max_features=185_000,
        epochs=12,
        dropout=0.45,
        embedding_rate=0.03,
        output_rate=0.01,
        negative_fraction=0.3,
    ),
    BOUNDARY_NETWORK: Hyperparameters(
        width=32,
        max_features=40_000,
        epochs=9,
        dropout=0.2,
        embedding_rate=0.1,
        output_rate=0.01,
        negative_fraction=0.3,
    ),
    SENSE_NETWORK: Hyperparameters(
        width=16,
        max_features=100_000,
        epochs=8,
        dropout=0.5,
        embedding_rate=0.05,
        output_rate=0.005,
        negative_fraction=0.1,
        min_feature_count=1,
    ),
    PREDICATE_NETWORK: Hyperparameters(
        width=16, max_features=80_000, epochs=6, dropout=0.4, embedding_rate=0.03, output_rate=0.005
    ),
}
_BUILD_METHODS = {
    ROLE_NETWORK: ExampleBuilder.build_role_examples,
    BOUNDARY_NETWORK: ExampleBuilder.build_boundary_examples,
    SENSE_NETWORK: ExampleBuilder.build_sense_examples,
    PREDICATE_NETWORK: ExampleBuilder.build_predicate_examples,
}
_FINE_TUNING_EPOCHS = 15
_FINE_TUNING_RATE_SCALES = {ROLE_NETWORK: 0.4, BOUNDARY_NETWORK: 0.2, SENSE_NETWORK: 1.0, PREDICATE_NETWORK: 0.3}
_CHUNK_SIZE = 400
_MAX_CACHED_BYTES = 256 << 20
"""For each network's examples, while it trains. Chunks beyond this are rebuilt in each epoch."""
_REFERENCE_SENTENCE_COUNT = 12_000
"""The corpus size that the hyperparameters were tuned on. Larger corpora need fewer epochs, and smaller ones more."""


def fit_feature_labeller(info: ModelInfo, examples: Sequence[Example], thread_count: int) -> FeatureLabeller:
    """Return a labeller with the header ``info``, trained on ``examples``.

    Each network trains on one thread from a fixed seed, so the result does not depend on ``thread_count``.
    """
    configs = {name: _scale_hyperparameters(config, len(examples)) for name, config in _HYPERPARAMETERS.items()}
    return _fit_networks(info, examples, configs, {}, thread_count)


def fine_tune_feature_labeller(
    base: FeatureLabeller, examples: Sequence[Example], thread_count: int
) -> FeatureLabeller:
    """Return ``base`` trained further on ``examples``, whose senses and roles its lexicon has, on ``thread_count``."""
    configs = {
        name: config._replace(
            epochs=_FINE_TUNING_EPOCHS,
            embedding_rate=config.embedding_rate * _FINE_TUNING_RATE_SCALES[name],
            output_rate=config.output_rate * _FINE_TUNING_RATE_SCALES[name],
            min_feature_count=1,
        )
        for name, config in _HYPERPARAMETERS.items()
        if name in base.networks
    }
    return _fit_networks(base.info, examples, configs, base.networks, thread_count)


def _fit_networks(
    info: ModelInfo,
    examples: Sequence[Example],
    configs: dict[str, Hyperparameters],
    base_networks: dict[str, Network],
    thread_count: int,
) -> FeatureLabeller:
    shuffled = (examples[index] for index in np.random.default_rng(0).permutation(len(examples)))
    featurizers = PredicateFeaturizer(info.lexicon), RoleFeaturizer(info.lexicon)
    builders = [
        ExampleBuilder(chunk, info.lexicon, *featurizers) for chunk in split_into_batches(shuffled, _CHUNK_SIZE)
    ]
    label_counts = {ROLE_NETWORK: len(info.lexicon.roles), PREDICATE_NETWORK: 2}
    if not any(builder.has_spans for builder in builders):
        configs = {name: config for name, config in configs.items() if name != BOUNDARY_NETWORK}
    with show_progress("Training", sum(config.epochs for config in configs.values()) * len(builders)) as advance:

        def train_network(name: str) -> Network:
            loaders: list[ChunkLoader] = [partial(_BUILD_METHODS[name], builder) for builder in builders]
            if name != BOUNDARY_NETWORK:  # Its examples are a new random sample in each epoch.
                loaders = cache_chunks(loaders, _MAX_CACHED_BYTES)
            return fit_network(loaders, label_counts.get(name, 1), configs[name], advance, base_networks.get(name))

        with ThreadPoolExecutor(thread_count) as executor:
            networks = dict(zip(configs, executor.map(train_network, configs), strict=True))
    return FeatureLabeller(info, base_networks | networks)


def _scale_hyperparameters(config: Hyperparameters, sentence_count: int) -> Hyperparameters:
    epochs = int(np.clip(round(config.epochs * (_REFERENCE_SENTENCE_COUNT / sentence_count) ** 0.4), 2, 100))
    min_feature_count = config.min_feature_count if sentence_count > _CHUNK_SIZE else 1
    return config._replace(epochs=epochs, min_feature_count=min_feature_count)
