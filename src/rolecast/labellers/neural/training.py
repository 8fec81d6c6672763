"""Training a neural labeller: initialization, fine-tuning and export."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray

from rolecast.encoders.conversion import CHECKPOINT_FILES, convert_encoder
from rolecast.encoders.encoder import Encoder, load_encoder
from rolecast.errors import RolecastError
from rolecast.inventory import Inventory
from rolecast.labellers.corpus import Example, is_model_labelled
from rolecast.labellers.labeller import ModelInfo
from rolecast.labellers.lexicon import Lexicon, merge_lexicons
from rolecast.labellers.neural.batches import TokenizedExample
from rolecast.labellers.neural.encoding import LAYER_FRACTION, encode_words, normalize_case
from rolecast.labellers.neural.initialization import copy_base_weights, initialize_weights
from rolecast.labellers.neural.inventory_tables import (
    TABLES,
    Phrase,
    compress_weights,
    compute_sense_priors,
    decompress_weights,
    extend_tables,
)
from rolecast.labellers.neural.labeller import MAX_WINDOW_SIZE, NeuralLabeller, NeuralMetadata
from rolecast.labellers.neural.lemmas import fit_lemmatizer
from rolecast.labellers.neural.network import Network
from rolecast.labellers.neural.senses import SenseVocabulary, list_sense_names
from rolecast.labellers.neural.settings import NeuralSettings, check_neural_settings
from rolecast.labellers.neural.training_loop import Schedule, Trainer
from rolecast.labellers.storage import read_labeller_file
from rolecast.model import normalize_role
from rolecast.model.options import Device
from rolecast.utils.model_files import Arrays, select_arrays
from rolecast.utils.model_hub import download_model, get_model_fingerprint
from rolecast.utils.progress import log
from rolecast.utils.workers import open_thread_pool, split_into_batches

_PHRASE_BATCH_SIZE = 1024


def fit_neural_labeller(
    info: ModelInfo,
    full_lexicon: Lexicon,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    inventory: Inventory | None,
    settings: NeuralSettings,
    thread_count: int,
) -> NeuralLabeller:
    """Train an encoder's adapters and the task heads.

    Args:
        info: The labeller's header, with the lexicon of ``examples``.
        full_lexicon: The lexicon of both ``examples`` and ``held_out``.
        examples: The training set.
        held_out: The validation set for early stopping. May be empty.
        inventory: The definitions of senses and roles, if known.
        settings: The user's options.
        thread_count: The number of PyTorch threads.

    Returns:
        The labeller. If it extends its base's inventory, it has the base's lexicon too, and its calibration.
    """
    encoder_name, device = check_neural_settings(settings), _select_device(settings.device)
    base = NeuralLabeller.from_arrays(*read_labeller_file(settings.start_from)) if settings.start_from else None
    extends_base = base is not None and _has_same_inventory(base, examples)
    if base and extends_base:
        full_lexicon = merge_lexicons(base.info.lexicon, full_lexicon)
        lexicon = replace(merge_lexicons(base.info.lexicon, info.lexicon), roles=full_lexicon.roles)
        info = replace(info, lexicon=lexicon, inventory=info.inventory or base.info.inventory)
        version = info.inventory_version or base.info.inventory_version
        info = replace(info, inventory_version=version, calibrations=base.get_calibrations(info.language))
    encoder_directory = download_model(encoder_name, CHECKPOINT_FILES, base.metadata.encoder_revision if base else None)
    revision = None if Path(encoder_name).is_dir() else encoder_directory.name
    metadata = _build_metadata(full_lexicon, examples, base if extends_base else None, revision)
    load_base_encoder = partial(load_encoder, encoder_name, LAYER_FRACTION, thread_count, revision=revision)
    encoder = base.encoder if base else load_base_encoder()
    tokenized = _tokenize_examples(examples, encoder)
    if not any(entry.example.sentence.propositions for entry in tokenized):
        raise RolecastError(
            f"Every annotated sentence exceeds the limit of {MAX_WINDOW_SIZE} words. Split the corpus into sentences."
        )
    if len(tokenized) < len(examples):
        log.info(f"Skipped {len(examples) - len(tokenized):,} sentences that exceed the maximum training length.")

    config = json.loads((encoder_directory / "config.json").read_bytes())
    weights = initialize_weights(config["hidden_size"], len(info.lexicon.roles), len(metadata.senses))
    if base:
        _copy_base_heads(weights, base, info.lexicon.roles, metadata.senses, copy_tables=extends_base)
    embed_phrases = partial(_embed_phrases, load_base_encoder, thread_count)
    extend_tables(weights, metadata.senses, info.lexicon.roles, inventory, embed_phrases)
    weights["sense_priors"] = compute_sense_priors(info.lexicon, metadata.senses)
    base_updates = select_arrays(base.arrays, "encoder.") if base else {}
    layer_count = max(1, round(LAYER_FRACTION * config["num_hidden_layers"]))
    network = Network(encoder_directory, layer_count, weights, (encoder.bos_id, encoder.eos_id), device, base_updates)

    epochs = settings.get_epoch_count(len(tokenized))
    schedule = Schedule(epochs, settings.max_batch_subwords, settings.get_learning_rate_scale())
    log.info(
        f"Training {Path(encoder_name).name} on {len(tokenized):,} sentences "
        f"on the {'GPU' if device == 'cuda' else 'CPU'}. Epochs: up to {epochs}."
    )
    base_identity = weights["word_bias"].tolist() if base else None
    key = _compute_checkpoint_key(
        metadata, info.lexicon, examples, get_model_fingerprint(encoder_name), schedule, base_identity, device
    )
    vocabulary = SenseVocabulary(metadata.senses, info.lexicon, metadata.lemmatizers)
    trainer = Trainer(network, vocabulary, schedule, key, settings.checkpoint)
    previous_thread_count = torch.get_num_threads()
    torch.set_num_threads(thread_count)
    try:
        trainer.fit_network(tokenized, _tokenize_examples(held_out, encoder))
    finally:
        torch.set_num_threads(previous_thread_count)
    predicts_tags = any("VERB" in example.sentence.tags for example in examples)
    info = replace(info, encoder=encoder_name, predicts_tags=predicts_tags or bool(base and base.info.predicts_tags))
    arrays = _export_arrays(network, weights, base_updates, None if revision else encoder_directory)
    return NeuralLabeller(info, metadata, arrays)


def _select_device(device: Device) -> str:
    if device == "cuda" and not torch.cuda.is_available():
        raise RolecastError("--device is cuda, but PyTorch finds no CUDA GPU. Pass --device cpu or auto.")
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def _has_same_inventory(base: NeuralLabeller, examples: Sequence[Example]) -> bool:
    """A corpus with rolesets of its own, or with frames for rolesets, keeps only the encoder and the heads."""
    base_senses = set(base.metadata.senses)
    senses = [item.sense for example in examples for item in example.sentence.propositions if item.sense]
    return 2 * sum(sense in base_senses for sense in senses) > len(senses)


def _build_metadata(
    lexicon: Lexicon, examples: Sequence[Example], base: NeuralLabeller | None, encoder_revision: str | None
) -> NeuralMetadata:
    inherited = base.metadata if base else NeuralMetadata((), {}, predicts_spans=False)
    lemmatizers = {}
    for language in lexicon.languages:
        lemmatizer = fit_lemmatizer(item.sentence for item in examples if item.language == language)
        lemmatizers[language] = lemmatizer.merge_base(inherited.lemmatizers.get(language, lemmatizer))
    has_spans = any(argument.spans for example in examples for argument in example.sentence.arguments)
    return replace(
        inherited,
        senses=list_sense_names(lexicon, inherited.senses),
        lemmatizers=lemmatizers,
        predicts_spans=has_spans or inherited.predicts_spans,
        encoder_revision=encoder_revision,
    )


def _copy_base_heads(
    weights: Arrays, base: NeuralLabeller, roles: Sequence[str], senses: Sequence[str], *, copy_tables: bool
) -> None:
    base_weights = decompress_weights(select_arrays(base.arrays, "heads."))
    if not (copy_tables and "unit_vectors" in base_weights):
        base_weights = {name: array for name, array in base_weights.items() if name not in TABLES}
    role_labels = [*map(normalize_role, roles)], [*map(normalize_role, base.info.lexicon.roles)]
    row_labels = {"role_weight": role_labels, "role_bias": role_labels, "sense_own": (senses, base.metadata.senses)}
    copy_base_weights(weights, base_weights, row_labels)


def _embed_phrases(load: Callable[[], Encoder], thread_count: int, phrases: Sequence[Phrase]) -> NDArray[np.float32]:
    encoder = load()

    def embed_batch(batch: list[Phrase]) -> list[NDArray[np.float32]]:
        matrices = encode_words(encoder, [phrase.words for phrase in batch])
        return [matrix[phrase.start :].mean(0) for phrase, matrix in zip(batch, matrices, strict=True)]

    with open_thread_pool(thread_count) as pool:
        return np.concatenate(list(pool.map(embed_batch, split_into_batches(phrases, _PHRASE_BATCH_SIZE))))


def _tokenize_examples(examples: Sequence[Example], encoder: Encoder) -> list[TokenizedExample]:
    """Split ``examples`` into subwords, and drop those that exceed the window or the encoder's maximum length."""
    noisy_languages = {example.language for example in examples if is_model_labelled(example.sentence)}
    tokenized = []
    for example in examples:
        sentence = example.sentence
        subwords = list(map(encoder.tokenize_word, normalize_case(encoder, sentence.words)))
        subword_count = sum(map(len, subwords))
        is_noisy = is_model_labelled(sentence) if sentence.propositions else example.language in noisy_languages
        if len(subwords) <= MAX_WINDOW_SIZE and subword_count <= encoder.max_length:
            tokenized.append(TokenizedExample(example, subwords, subword_count, is_noisy))
    return tokenized


def _compute_checkpoint_key(
    metadata: NeuralMetadata, lexicon: Lexicon, examples: Sequence[Example], *options: object
) -> str:
    hasher = blake2b(msgspec.json.encode([metadata, lexicon, options]), digest_size=16)
    for example in examples:
        hasher.update(msgspec.json.encode(example))
    return hasher.hexdigest()


def _export_arrays(network: Network, weights: Arrays, base_updates: Arrays, local_encoder: Path | None) -> Arrays:
    """Return the labeller's arrays. A ``local_encoder`` directory may move or change, so it is embedded in int8."""
    trained = {name: tensor.detach().cpu().numpy() for name, tensor in network.get_trainable_parameters().items()}
    updates = base_updates | {
        name: array.astype(np.float16) for name, array in select_arrays(trained, "encoder.").items()
    }
    groups = {"heads": compress_weights(weights | select_arrays(trained, "heads.")), "encoder": updates}
    if local_encoder:
        with TemporaryDirectory() as directory:
            convert_encoder(str(local_encoder), LAYER_FRACTION, Path(directory), updates=updates)
            groups["files"] = {path.name: np.fromfile(path, np.uint8) for path in sorted(Path(directory).iterdir())}
    return {f"{prefix}.{name}": array for prefix, arrays in groups.items() for name, array in arrays.items()}
