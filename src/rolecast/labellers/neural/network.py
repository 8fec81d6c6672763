"""PyTorch encoder and task heads, with the training loss."""

from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel
from transformers.utils import logging

from rolecast.labellers.decoding import Indices
from rolecast.labellers.neural.adapters import add_adapters
from rolecast.labellers.neural.batches import IGNORE_INDEX, Batch
from rolecast.labellers.neural.heads import Array, Backend, TaskHeads
from rolecast.labellers.neural.inventory_tables import is_frozen
from rolecast.labellers.neural.losses import compute_binary_loss, compute_cross_entropy
from rolecast.utils.model_files import Arrays

_FROZEN_LAYER_FRACTION = 1 / 4
_DROPOUT = 0.1
_MIN_BFLOAT16_MULTIPLICATIONS = 20_000_000
_SYNTAX_LOSS_WEIGHTS = 0.15, 0.2, 0.4
"""For tags, relations and parents."""
_SIMILARITY_LOSS_WEIGHT = 0.5
"""For the sense scores without the lexicon, which are all that a language with no lexicon has."""
_SENSE_NOISE, _LABEL_NOISE = 0.02, 0.1
"""The probabilities at which a model-labelled sense, and any other label, count for half."""
_EXEMPLAR_PREDICATE_WEIGHT = 0.3
_SPAN_ROLE_LOSS_WEIGHT = 0.3
_BOUNDARY_LOSS_WEIGHT = 0.5


def _has_fast_bfloat16(device: str) -> bool:
    """Emulated bfloat16 is slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


class _Dropout(nn.Module):
    """Dropout with masks sliced from one precomputed mask, since sampling them takes a third of each step on a CPU."""

    mask: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.rng = np.random.default_rng(0)
        is_active = self.rng.random(1 << 21) >= _DROPOUT
        self.register_buffer("mask", torch.tensor(is_active / (1 - _DROPOUT), dtype=torch.bfloat16), persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        if not self.training:
            return states
        if (max_offset := len(self.mask) - states.numel()) <= 0:
            return functional.dropout(states, _DROPOUT)
        offset = int(self.rng.integers(max_offset))
        return states * self.mask[offset : offset + states.numel()].view(states.shape)


class Network(nn.Module):
    """The trainable model. The attribute names ``encoder`` and ``heads`` prefix the stored parameter names.

    Args:
        encoder_directory: The pretrained encoder.
        layer_count: The number of its layers to use.
        weights: The initial weights of the task heads.
        special_ids: The BOS and EOS subword ids.
        device: ``cpu`` or ``cuda``.
        encoder_updates: The encoder weights and adapters of the labeller that training starts from, if any.
    """

    def __init__(
        self,
        encoder_directory: Path,
        layer_count: int,
        weights: Arrays,
        special_ids: tuple[int, int],
        device: str,
        encoder_updates: Arrays,
    ) -> None:
        super().__init__()
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self.encoder = AutoModel.from_pretrained(
            encoder_directory,
            num_hidden_layers=layer_count,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            # On a CPU, the fused kernel is slower at sentence lengths.
            attn_implementation="eager" if device == "cpu" else "sdpa",
            use_safetensors=True,
        ).float()
        self.dropout = _Dropout()
        self.encoder.embeddings.dropout = self.dropout
        for layer in self.encoder.encoder.layer:
            layer.attention.output.dropout = layer.output.dropout = self.dropout
        add_adapters(self.encoder, int(_FROZEN_LAYER_FRACTION * layer_count), encoder_updates)
        self._integer_tables = {name: array for name, array in weights.items() if array.dtype.kind == "i"}
        self.heads = nn.ParameterDict(
            {
                name: nn.Parameter(torch.tensor(weights[name]), requires_grad=not is_frozen(name))
                for name in sorted(weights.keys() - self._integer_tables.keys())
            }
        )
        # Only a model that is already trained can judge which model-labelled examples are implausible.
        self._discounts_noise = bool(encoder_updates)
        self._bos_id, self._eos_id = special_ids
        self._device = device
        self._autocast = torch.autocast(device, torch.bfloat16, enabled=_has_fast_bfloat16(device))
        self.to(device)
        self._backend = Backend(
            from_numpy=self._to_tensor,
            linear=self._apply_linear,
            gather_rows=self._gather_rows,
            add_at=self._add_at,
            pool_columns=self._pool_columns,
            stack=torch.stack,
            relu=torch.relu,
            layer_norm=lambda states: functional.layer_norm(states, states.shape[-1:]),
            softmax=lambda scores: scores.softmax(-1),
            dropout=self.dropout,
        )

    def get_trainable_parameters(self) -> dict[str, Tensor]:
        """Return the parameters that are not frozen, by name."""
        return {name: parameter for name, parameter in self.named_parameters() if parameter.requires_grad}

    def _to_tensor(self, values: Array) -> Tensor:
        return torch.tensor(np.array(values, order="C"), device=self._device)

    def _gather_rows(self, table: Tensor, indices: Indices) -> Tensor:
        return table.index_select(0, self._to_tensor(indices.ravel())).view(*indices.shape, *table.shape[1:])

    def _add_at(self, matrix: Tensor, rows: Indices, columns: Indices, values: Tensor) -> Tensor:
        offsets = self._to_tensor(rows * matrix.shape[1] + columns)
        return matrix.flatten().index_add(0, offsets, values).view(matrix.shape)

    def _pool_columns(self, scores: Tensor, column_ids: Indices, group_sizes: Indices) -> Tensor:
        max_scores = scores.detach().amax(1, keepdim=True)
        exponentials = self._gather_rows((scores - max_scores).clamp(min=-60).exp().T.contiguous(), column_ids)
        group_ids = self._to_tensor(np.repeat(np.arange(len(group_sizes)), group_sizes))
        sums = exponentials.new_zeros(len(group_sizes), len(scores)).index_add(0, group_ids, exponentials)
        return sums.T.log() + max_scores

    def _apply_linear(self, states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """On a CPU, a bfloat16 kernel is compiled for each new shape, so the row count is padded to a few sizes."""
        rows = states.flatten(0, -2)
        if self._device != "cpu" or len(rows) * weight.numel() < _MIN_BFLOAT16_MULTIPLICATIONS:
            return functional.linear(states, weight, bias)
        padded = functional.pad(rows, (0, 0, 0, -len(rows) % (1 << max(len(rows).bit_length() - 4, 4))))
        with self._autocast:
            return functional.linear(padded, weight, bias)[: len(rows)].float().view(*states.shape[:-1], -1)

    def _encode_words(self, batch: Batch) -> Tensor:
        lengths = np.array(list(map(len, batch.subwords))) + 2
        input_ids = np.full((len(lengths), lengths.max()), self.encoder.config.pad_token_id or 0)
        for row, subwords in zip(input_ids, batch.subwords, strict=True):
            row[: len(subwords) + 2] = self._bos_id, *subwords, self._eos_id
        attention_mask = np.arange(lengths.max()) < lengths[:, None]
        with self._autocast:
            states = self.encoder(self._to_tensor(input_ids), self._to_tensor(attention_mask)).last_hidden_state
        vectors: Tensor = self.dropout(self._to_tensor(batch.pooling) @ states[:, 1:-1].float())
        return vectors

    def forward(self, batch: Batch) -> tuple[Tensor, Counter[str]]:
        """Return the loss on ``batch``, and label counts, which are empty in training mode.

        The counts are the ``correct``, ``gold`` and ``predicted`` senses and arguments of the gold predicates.
        """
        task_heads = TaskHeads(dict(self.heads.items()) | self._integer_tables, self._backend)
        vectors = self._encode_words(batch)
        word_states = task_heads.compute_word_states(vectors, batch.word_evidence)
        parse = task_heads.parse_sentences(vectors, batch.lengths)
        sentence_indices, anchors, senses, predicate_weights, is_complete = batch.predicates.values()
        is_exemplar, is_discounted = batch.is_exemplar[sentence_indices], batch.is_noisy & self._discounts_noise
        label_noise = _LABEL_NOISE * is_discounted
        loss = compute_binary_loss(
            task_heads.apply_linear("predicate", word_states),
            batch.negative_weights,
            (sentence_indices, anchors),
            predicate_weights * np.where(is_exemplar, _EXEMPLAR_PREDICATE_WEIGHT, 1),
            batch.is_noisy,
            label_noise,
        )
        syntax_scores = (
            task_heads.apply_linear("tag", word_states),
            task_heads.apply_linear("relation", word_states),
            parse.parent_scores,
        )
        word_noise = np.repeat(label_noise, vectors.shape[1])
        for scores, targets, weight in zip(syntax_scores, batch.syntax, _SYNTAX_LOSS_WEIGHTS, strict=True):
            loss = loss + compute_cross_entropy(scores.flatten(0, 1), targets.ravel(), weight, word_noise)
        if not len(anchors):
            return loss, Counter()

        anchor_vectors, sense_noise = vectors[sentence_indices, anchors], _SENSE_NOISE * is_discounted[sentence_indices]
        similarity_scores = task_heads.score_senses(anchor_vectors, (~is_exemplar).astype(np.float32))
        sense_scores = task_heads.add_lexicon_scores(similarity_scores, anchor_vectors, batch.sense_candidates)
        for scores, weight in ((sense_scores, 1), (similarity_scores, _SIMILARITY_LOSS_WEIGHT)):
            loss = loss + compute_cross_entropy(scores, senses, weight * predicate_weights, sense_noise)

        sense_ids = np.maximum(senses, 0)
        states = task_heads.compute_argument_states(
            parse, sentence_indices, anchors, task_heads.sense_embeddings.detach()[sense_ids]
        )
        predicate_indices, heads, roles, first_tokens, last_tokens, argument_weights = batch.arguments.values()
        positions = np.arange(vectors.shape[1])
        is_token = positions < batch.lengths[sentence_indices, None]
        negative_weights = is_token * (predicate_weights * is_complete)[:, None]
        head_scores = task_heads.apply_linear("head", states)
        predicate_noise = label_noise[sentence_indices]
        loss = loss + compute_binary_loss(
            head_scores,
            negative_weights,
            (predicate_indices, heads),
            argument_weights,
            batch.is_noisy[sentence_indices],
            predicate_noise,
        )
        # Every token of a span is trained on its role, so that a given argument gets a role whichever is its head.
        in_span = (first_tokens[:, None] <= positions) & (positions <= last_tokens[:, None])
        span_lengths = np.maximum(in_span.sum(1, keepdims=True), 1)
        token_weights = (positions == heads[:, None]) + _SPAN_ROLE_LOSS_WEIGHT * in_span / span_lengths
        argument_indices, tokens = np.nonzero(token_weights)
        token_predicates = predicate_indices[argument_indices]
        token_states = self._gather_rows(states.flatten(0, 1), token_predicates * len(positions) + tokens)
        role_masks = self._gather_rows(self._to_tensor(batch.role_masks), token_predicates)
        role_scores = task_heads.score_roles(token_states, sense_ids[token_predicates]) + role_masks
        # A held-out sentence may have a role that its sense never had in training.
        is_allowed = batch.role_masks[predicate_indices, roles] == 0
        role_weights = (argument_weights * is_allowed)[argument_indices] * token_weights[argument_indices, tokens]
        loss = loss + compute_cross_entropy(
            role_scores, roles[argument_indices], role_weights, predicate_noise[token_predicates]
        )
        boundary_scores = task_heads.score_boundaries(parse, states, sentence_indices, predicate_indices, heads)
        for scores, targets in zip(boundary_scores, (first_tokens, last_tokens), strict=True):
            loss = loss + compute_cross_entropy(
                scores, targets, _BOUNDARY_LOSS_WEIGHT * argument_weights, predicate_noise[predicate_indices]
            )
        if self.training:
            return loss, Counter()

        is_predicted = (head_scores[..., 0] > 0).cpu().numpy()
        predicted_roles = role_scores.argmax(-1).cpu().numpy()[tokens == heads[argument_indices]]
        correct_role_count = (is_predicted[predicate_indices, heads] & (predicted_roles == roles)).sum()
        correct_sense_count = (sense_scores.argmax(-1).cpu().numpy() == senses).sum()
        is_scored, sense_count = negative_weights > 0, int((senses != IGNORE_INDEX).sum())
        is_scored[predicate_indices, heads] = True
        return loss, Counter(
            correct=int(correct_role_count + correct_sense_count),
            gold=len(roles) + sense_count,
            predicted=int((is_predicted & is_scored).sum()) + sense_count,
        )
