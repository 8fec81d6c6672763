"""Conversion of a BERT or XLM-R checkpoint to an int8 CTranslate2 encoder, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  # Registers bfloat16 with NumPy, so that safetensors can read it.
import numpy as np
from ctranslate2.specs import LayerSpec, common_spec, transformer_spec
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer, pre_tokenizers

from rolecast.errors import RolecastError
from rolecast.utils.model_files import Arrays
from rolecast.utils.model_hub import download_model

CHECKPOINT_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_QUANTIZATION_BLOCK_ROWS = 4096
_ARCHITECTURES = ("bert", "xlm-roberta", "roberta", "camembert")
_ACTIVATIONS = {
    "gelu": common_spec.Activation.GELU,
    "gelu_new": common_spec.Activation.GELUTanh,
    "relu": common_spec.Activation.RELU,
}


def convert_encoder(
    name: str, depth: float, output_directory: Path, *, revision: str | None = None, updates: Arrays | None = None
) -> None:
    """Convert the checkpoint ``name``, a hub name or a directory, and write it to ``output_directory``.

    ``depth`` is the fraction of the layers to retain, since CTranslate2 returns only the last layer's output.
    ``revision`` is the commit on the hub. ``updates`` has replacement tensors, and low-rank adapters to merge.
    """
    directory = download_model(name, CHECKPOINT_FILES, revision)
    if missing_files := [file for file in CHECKPOINT_FILES if not (directory / file).is_file()]:
        raise RolecastError(
            f"The encoder {name} has no {' or '.join(missing_files)}. "
            f"Choose an encoder with {', '.join(CHECKPOINT_FILES)}."
        )
    try:
        config = json.loads((directory / "config.json").read_bytes())
        if config.get("model_type") not in _ARCHITECTURES:
            raise RolecastError(
                f"The encoder {name} has the unsupported model_type {config.get('model_type')!r}. "
                f"Choose an encoder of type: {', '.join(_ARCHITECTURES)}."
            )
        layer_count = max(1, round(depth * config["num_hidden_layers"]))
        with safe_open(directory / "model.safetensors", "numpy") as checkpoint:
            model_spec = _build_model_spec(_Weights(checkpoint, updates or {}), config, layer_count)
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise RolecastError(
            f"The encoder {name} cannot be read ({error!r}). Download it again or choose another encoder."
        ) from error
    model_spec.save(str(output_directory))
    _convert_tokenizer(directory / "tokenizer.json", output_directory / "tokenizer.json")


def _convert_tokenizer(path: Path, output_path: Path) -> None:
    """Words are tokenized one at a time, so RoBERTa's tokenizer must add the space that marks a word's start."""
    tokenizer = Tokenizer.from_file(str(path))
    if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
        tokenizer.pre_tokenizer.add_prefix_space = True
    tokenizer.save(str(output_path), pretty=False)


class _Weights:
    """A checkpoint's tensors, under names that do not depend on the task head that it was saved with."""

    def __init__(self, checkpoint: Any, updates: Arrays) -> None:
        self._checkpoint, self._updates = checkpoint, updates
        self._stored_keys = {}
        for key in checkpoint.keys():  # noqa: SIM118
            unprefixed = key.removeprefix("bert.").removeprefix("roberta.")
            self._stored_keys[unprefixed.replace(".gamma", ".weight").replace(".beta", ".bias")] = key

    def __getitem__(self, key: str) -> NDArray[np.float32]:
        stored = self._updates[key] if key in self._updates else self._checkpoint.get_tensor(self._stored_keys[key])
        tensor, layer = np.asarray(stored, np.float32), key.removesuffix(".weight")
        if f"{layer}.up" in self._updates:
            up, down = (self._updates[f"{layer}.{factor}"].astype(np.float32) for factor in ("up", "down"))
            tensor = tensor + up @ down
        return tensor

    def quantize_matrix(self, key: str) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """Return the matrix ``key`` as int8 rows and their scales.

        It is processed in blocks, because quantizing LaBSE's embeddings at once would need over 4 GB.
        """
        matrix = self._checkpoint.get_slice(self._stored_keys[key])
        row_count, column_count = matrix.get_shape()
        values, scales = np.empty((row_count, column_count), np.int8), np.empty(row_count, np.float32)
        for start in range(0, row_count, _QUANTIZATION_BLOCK_ROWS):
            rows = slice(start, min(start + _QUANTIZATION_BLOCK_ROWS, row_count))
            block = np.asarray(matrix[rows], np.float32)
            scales[rows] = 127 / np.maximum(np.abs(block).max(axis=1), 1e-12)
            values[rows] = np.rint(block * scales[rows, None])
        return values, scales

    def set_linear_layer(self, spec: Any, *names: str) -> None:
        """Set the parameters of ``spec`` to the concatenation of the linear layers ``names``."""
        spec.weight = np.concatenate([self[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([self[f"{name}.bias"] for name in names])

    def set_layer_norm(self, spec: Any, name: str) -> None:
        """Set the parameters of ``spec`` to the layer norm of the module ``name``."""
        spec.gamma, spec.beta = self[f"{name}.LayerNorm.weight"], self[f"{name}.LayerNorm.bias"]


def _build_model_spec(weights: _Weights, config: dict[str, Any], layer_count: int) -> Any:
    encoder = transformer_spec.TransformerEncoderSpec(
        layer_count,
        config["num_attention_heads"],
        pre_norm=False,
        activation=_ACTIVATIONS[config["hidden_act"]],
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    embeddings, scales = weights.quantize_matrix("embeddings.word_embeddings.weight")
    encoder.embeddings[0].weight = embeddings[:1].astype(np.float32)  # A placeholder while the layers are quantized.
    # RoBERTa's positions start after the padding index. Every token has type 0, so that embedding is added to them.
    first_position = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
    positions = weights["embeddings.position_embeddings.weight"][first_position:]
    encoder.position_encodings.encodings = positions + weights["embeddings.token_type_embeddings.weight"][0]
    weights.set_layer_norm(encoder.layernorm_embedding, "embeddings")
    for layer_index, layer in enumerate(encoder.layer):
        prefix, attention = f"encoder.layer.{layer_index}", layer.self_attention
        projections = (f"{prefix}.attention.self.{name}" for name in ("query", "key", "value"))
        weights.set_linear_layer(attention.linear[0], *projections)
        weights.set_linear_layer(attention.linear[1], f"{prefix}.attention.output.dense")
        weights.set_layer_norm(attention.layer_norm, f"{prefix}.attention.output")
        weights.set_linear_layer(layer.ffn.linear_0, f"{prefix}.intermediate.dense")
        weights.set_linear_layer(layer.ffn.linear_1, f"{prefix}.output.dense")
        weights.set_layer_norm(layer.ffn.layer_norm, f"{prefix}.output")
    model = transformer_spec.TransformerEncoderModelSpec(encoder)
    model.register_vocabulary([str(token_id) for token_id in range(len(embeddings))])  # Inputs are always token ids.
    model.config.layer_norm_epsilon = config.get("layer_norm_eps", 1e-12)
    model.config.add_attribute("positions", len(positions))  # Stored in cached encoders and in neural labellers.
    LayerSpec.validate(model)
    model.optimize("int8")
    encoder.embeddings[0].weight, encoder.embeddings[0].weight_scale = embeddings, scales
    encoder.embeddings[0].validate()  # Validating the model again would corrupt the aliases of identical tensors.
    return model
