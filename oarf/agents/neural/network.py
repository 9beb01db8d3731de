"""A scorer's weights as torch parameters, so that they can learn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from oarf.agents.neural.candidates import Candidates
from oarf.agents.neural.scorer import WIDTH, shapes
from oarf.sim.errors import OarfError


@dataclass(frozen=True)
class Batch:
    """``Candidates`` as tensors. ``counts`` is a column."""

    rows: Tensor
    owners: Tensor
    counts: Tensor

    @property
    def log_counts(self) -> Tensor:
        return self.counts.log()

    def means(self, values: Tensor) -> Tensor:
        sums = values.new_zeros(len(self.counts), values.shape[1])
        return sums.index_add(0, self.owners, values) / self.counts

    def spread(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.owners)


class Network(nn.Module):
    """It standardises its inputs by their spread in ``rows``."""

    def __init__(self, rows: np.ndarray, compares: bool) -> None:
        super().__init__()
        deviation = rows.std(axis=0, dtype=float)
        fixed = {
            "centre": rows.mean(axis=0, dtype=float),
            "deviation": np.where(deviation > 1e-6, deviation, 1.0),
        }
        for name, shape in shapes(rows.shape[1], compares).items():
            if name in fixed:
                self.register_buffer(name, torch.tensor(fixed[name]).float())
            else:
                # Scores start near 0, so that the first choices are as good as random.
                bound = 0.01 if name == "score" else shape[0] ** -0.5
                self.register_parameter(
                    name, nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
                )

    def __getitem__(self, name: str) -> Tensor:
        return getattr(self, name)

    def __contains__(self, name: str) -> bool:
        return hasattr(self, name)

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self["centre"].device)

    def batch(self, candidates: Candidates) -> Batch:
        counts = candidates.counts.astype(np.float32)[:, None]
        return Batch(*map(self.tensor, (candidates.rows, candidates.owners, counts)))

    def arrays(self) -> dict[str, np.ndarray]:
        """A copy of the weights, which further training leaves alone."""
        return {name: one.cpu().numpy().copy() for name, one in self.state_dict().items()}


def head(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))


def device_named(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().splitlines()[0][:120]
        raise OarfError(
            f"Torch cannot use the device {name!r} ({cause}); give cpu, or one such as cuda:0 "
            "that this machine and this build of torch have."
        ) from None
    return device
