"""Training losses that tolerate the errors of projected and other model-labelled annotation.

With ``noise`` above 0, a label to which the model gives probability p has the weight p / (p + noise): the posterior
that it is correct, and not an artefact of projection.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rolecast.labellers.neural.heads import Array


def compute_binary_loss(
    scores: Tensor,
    negative_weights: Array,
    positives: tuple[Array, Array],
    positive_weights: Array,
    is_noisy: Array,
    noise: Array,
) -> Tensor:
    """Return the weighted binary cross-entropy of all tokens.

    Args:
        scores: (rows, tokens, 1) logits.
        negative_weights: (rows, tokens): each token's weight if it is not a positive.
        positives: The rows and columns of the gold labels.
        positive_weights: Their weights.
        is_noisy: For each row, whether labels may be missing. A negative's weight then falls as its probability rises.
        noise: For each row, the noise level of its positives.
    """
    gold, weights = np.zeros(negative_weights.shape), negative_weights.astype(np.float32)
    gold[positives], weights[positives] = 1, positive_weights
    targets, base_weights, is_noisy_negative, positive_noise = _to_tensors(
        scores, gold, weights, is_noisy[:, None] > gold, noise[:, None] * gold
    )
    probabilities = scores[..., 0].detach().sigmoid()
    loss_weights = (
        base_weights * (1 - is_noisy_negative * probabilities) * _discount_labels(probabilities, positive_noise)
    )
    return functional.binary_cross_entropy_with_logits(scores[..., 0], targets, loss_weights, reduction="sum")


def compute_cross_entropy(scores: Tensor, gold: Array, weights: Array, noise: Array) -> Tensor:
    """Return the sum of each row's cross-entropy. ``weights`` is a scalar or, like ``noise``, has an entry per row."""
    losses = functional.cross_entropy(scores.float(), torch.tensor(gold.copy(), device=scores.device), reduction="none")
    row_weights, row_noise = _to_tensors(scores, weights, noise)
    return torch.sum(losses * row_weights * _discount_labels((-losses.detach()).exp(), row_noise))


def _discount_labels(probabilities: Tensor, noise: Tensor) -> Tensor:
    return (probabilities + 1e-9) / (probabilities + noise + 1e-9)


def _to_tensors(like: Tensor, *arrays: Array) -> Tensor:
    """One copy to the device is faster than several."""
    return torch.tensor(np.array(np.broadcast_arrays(*arrays), np.float32), device=like.device)
