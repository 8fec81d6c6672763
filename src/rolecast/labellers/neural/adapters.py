"""Low-rank adapters (Hu et al. 2022): the encoder stays frozen, and a labeller stores only small updates to it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rolecast.utils.model_files import Arrays

_RANK = 32


class Adapter(nn.Module):
    """The frozen layer ``base``, with ``up @ down`` added to its weight. ``generator`` initializes ``down``."""

    def __init__(self, base: nn.Linear, generator: torch.Generator) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.randn(_RANK, base.in_features, generator=generator) * base.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, _RANK))

    def forward(self, states: Tensor) -> Tensor:
        output: Tensor = self.base(states)
        return output + functional.linear(functional.linear(states, self.down), self.up)


def add_adapters(encoder: nn.Module, first_layer: int, updates: Arrays) -> None:
    """Freeze ``encoder``, and adapt each linear layer from the block ``first_layer`` up.

    ``updates`` are those of the labeller that training starts from: whole weights, adapters, or both.
    """
    state = {name: torch.tensor(array) for name, array in updates.items()}
    encoder.requires_grad_(False).load_state_dict(state, strict=False)
    generator = torch.Generator().manual_seed(0)
    for block in list(encoder.get_submodule("encoder.layer").children())[first_layer:]:
        for name, module in list(block.named_modules()):
            if isinstance(module, nn.Linear):
                block.set_submodule(name, Adapter(module, generator))
    encoder.load_state_dict(state, strict=False)
