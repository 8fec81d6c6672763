"""The training loop: learning rate schedule, validation, early stopping and checkpoints."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from rolecast.errors import InputError, RolecastError
from rolecast.labellers.neural.batches import TokenizedExample, build_batch, plan_batches
from rolecast.labellers.neural.network import Network
from rolecast.labellers.neural.senses import SenseVocabulary
from rolecast.utils.files import stage_output
from rolecast.utils.progress import log, show_progress

_CHECKPOINT_VERSION = 1
_CHECKPOINT_INTERVAL_SECONDS = 180
_ADAPTER_LEARNING_RATE = 6e-4
_HEAD_LEARNING_RATE = 1.2e-3
_WARMUP_FRACTION = 0.04
_MAX_VALIDATIONS = 10
_MAX_VALIDATIONS_SINCE_BEST = 3


class _TrainingState(msgspec.Struct):
    key: str
    """A digest of every input of the training."""
    format_version: int
    step: int = 0
    best_f1: float = -1.0
    validations_since_best: int = msgspec.field(default=0, name="checks_since_best")


class Schedule(NamedTuple):
    epochs: int
    max_batch_subwords: int
    learning_rate_scale: float


class Trainer:
    """Batches and dropout masks are determined by the step, so a resumed training equals an uninterrupted one."""

    def __init__(
        self, network: Network, vocabulary: SenseVocabulary, schedule: Schedule, key: str, checkpoint: Path | None
    ) -> None:
        """``key`` identifies the training's inputs. A ``checkpoint`` file with a different key is rejected."""
        self._network, self._vocabulary, self._checkpoint = network, vocabulary, checkpoint
        self._parameters, self._state = network.get_trainable_parameters(), _TrainingState(key, _CHECKPOINT_VERSION)
        self._best_weights: dict[str, Tensor] = {}
        self._schedule = schedule
        self._learning_rates = [
            rate * schedule.learning_rate_scale for rate in (_ADAPTER_LEARNING_RATE, _HEAD_LEARNING_RATE)
        ]
        groups = (
            {"params": [parameter for name, parameter in self._parameters.items() if name.startswith(prefix)]}
            for prefix in ("encoder.", "heads.")
        )
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, weight_decay=0.02, fused=True)

    def fit_network(self, examples: Sequence[TokenizedExample], held_out: Sequence[TokenizedExample]) -> None:
        """Train on ``examples`` for up to the schedule's epochs.

        The network ends with the weights that scored best on ``held_out``, or with the last ones if that is empty.
        """
        self._restore_checkpoint()
        state, epochs = self._state, self._schedule.epochs
        lengths = np.array([example.subword_count for example in examples])

        def generate_batches() -> Iterator[list[int]]:
            for epoch in range(epochs):
                yield from plan_batches(lengths, self._schedule.max_batch_subwords, np.random.default_rng(epoch))

        step_count, last_save_time = sum(1 for _ in generate_batches()), time.monotonic()
        # Overfitting requires repeated examples, so there is at most one validation per epoch.
        validation_steps = np.linspace(0, step_count, min(epochs, _MAX_VALIDATIONS) + 1).astype(int).tolist()
        with show_progress("Training", step_count) as advance:
            advance(state.step)
            for indices in islice(generate_batches(), state.step, None):
                if state.validations_since_best >= _MAX_VALIDATIONS_SINCE_BEST:
                    log.info("Stopping early, since the held-out F1 is no longer improving.")
                    break
                self._run_step([examples[index] for index in indices], step_count)
                state.step += 1
                advance(1)
                if held_out and state.step in validation_steps:
                    self._run_validation(held_out, step_count)
                if state.step == step_count or time.monotonic() - last_save_time > _CHECKPOINT_INTERVAL_SECONDS:
                    self._save_checkpoint()
                    last_save_time = time.monotonic()
        self._network.load_state_dict(self._best_weights, strict=False)

    def _run_step(self, examples: list[TokenizedExample], step_count: int) -> None:
        step = self._state.step
        warmup = (step + 1) / (_WARMUP_FRACTION * step_count + 1)
        decay = (step_count - step) / ((1 - _WARMUP_FRACTION) * step_count)
        for group, learning_rate in zip(self._optimizer.param_groups, self._learning_rates, strict=True):
            group["lr"] = learning_rate * min(warmup, decay, 1)
        rng = self._network.dropout.rng = np.random.default_rng(step)
        if not self._network.training:
            self._network.train()
        loss, _ = self._network(build_batch(examples, self._vocabulary, rng))
        (loss / self._schedule.max_batch_subwords).backward()
        if not torch.nn.utils.clip_grad_norm_(self._parameters.values(), 1.0, foreach=True).isfinite():
            raise RolecastError(f"Training diverged at step {step}: a gradient is not finite. Try another encoder.")
        self._optimizer.step()
        self._optimizer.zero_grad()

    def _compute_f1(self, held_out: Sequence[TokenizedExample]) -> float:
        counts = Counter[str]()
        lengths = np.array([example.subword_count for example in held_out])
        self._network.eval()
        with torch.no_grad():
            for indices in plan_batches(lengths, self._schedule.max_batch_subwords, np.random.default_rng(0)):
                batch = build_batch([held_out[index] for index in indices], self._vocabulary, None)
                counts += self._network(batch)[1]
        return 200 * counts["correct"] / max(counts["gold"] + counts["predicted"], 1)

    def _run_validation(self, held_out: Sequence[TokenizedExample], step_count: int) -> None:
        state, f1 = self._state, self._compute_f1(held_out)
        log.info(f"Step {state.step:,} of {step_count:,}: F1 {f1:.1f} on the senses and roles of held-out predicates.")
        state.validations_since_best += 1
        if f1 >= state.best_f1:
            state.best_f1, state.validations_since_best = f1, 0
            self._best_weights = {name: parameter.detach().clone() for name, parameter in self._parameters.items()}

    def _save_checkpoint(self) -> None:
        if self._checkpoint is None:
            return
        tensors = {f"best/{name}": tensor for name, tensor in self._best_weights.items()}
        for name, parameter in self._parameters.items():
            parameter_state = {"weight": parameter.detach(), **self._optimizer.state[parameter]}
            tensors |= {f"{kind}/{name}": tensor for kind, tensor in parameter_state.items()}
        with stage_output(self._checkpoint) as temporary_path:
            save_file(tensors, temporary_path, {"state": msgspec.json.encode(self._state).decode()})

    @torch.no_grad()
    def _restore_checkpoint(self) -> None:
        path = self._checkpoint
        if path is None or not path.exists():
            return
        try:
            with safe_open(path, "pt") as file:
                state = msgspec.json.decode((file.metadata() or {})["state"], type=_TrainingState)
                self._check_compatibility(path, state)
                for key in file.keys():  # noqa: SIM118
                    kind, _, name = key.partition("/")
                    parameter = self._parameters[name]
                    tensor = file.get_tensor(key).to(parameter.device, copy=True)
                    if kind == "weight":
                        parameter.copy_(tensor)
                    elif kind == "best":
                        self._best_weights[name] = tensor
                    else:
                        self._optimizer.state[parameter][kind] = tensor
        except (SafetensorError, KeyError, msgspec.DecodeError):
            raise InputError(path, None, "this checkpoint is malformed", "Delete it to restart training.") from None
        log.info(f"Resuming from step {state.step:,}.")
        self._state = state

    def _check_compatibility(self, path: Path, state: _TrainingState) -> None:
        if state.format_version > _CHECKPOINT_VERSION:
            cause = (
                f"this checkpoint has format {state.format_version}, "
                f"but this version of Rolecast supports formats up to {_CHECKPOINT_VERSION}"
            )
            raise InputError(path, None, cause, "Upgrade Rolecast, or delete this file.")
        if state.key != self._state.key:
            cause = "this checkpoint is from a training with different corpora or options"
            raise InputError(path, None, cause, "Repeat that command to finish the training, or delete this file.")
