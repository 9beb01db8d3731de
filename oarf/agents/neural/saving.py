"""Saved networks: a NumPy archive of plain arrays and one JSON header. Nothing in it is run."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from oarf.agents.neural.agent import Agent
from oarf.agents.neural.scorer import Scorer, shapes
from oarf.agents.records import as_record, from_record
from oarf.files import replacing
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.packing.program import Ask

FORMAT_VERSION = 1
MOST_BYTES = 64 * 2**20  # unpacked; a real file has under 1 MB


@dataclass(frozen=True)
class TrainingSpec:
    """Which learner takes a kind of decision, what it reads, and the form of its reward."""

    STORED_AS = "Plan"

    kind: Decision
    method: str
    ask: Ask
    form: str


@dataclass(frozen=True)
class Checkpoint:
    """All that training needs to go on. ``curve`` pairs steps with the objective reached."""

    spec: TrainingSpec
    steps: int
    curve: tuple[tuple[int, float], ...]
    arrays: dict[str, np.ndarray] = field(default_factory=dict, compare=False)


def save(path: Path, agent: Agent, checkpoints: Mapping[Decision, Checkpoint]) -> None:
    """Write each kind's best network, and its learner as it stands."""
    arrays: dict[str, Any] = {}
    for kind, checkpoint in checkpoints.items():
        parts = {"network": agent.scorers[kind].weights, "learner": checkpoint.arrays}
        for part, named in parts.items():
            arrays |= {f"{kind.term}/{part}/{name}": array for name, array in named.items()}
    header = {
        "formatVersion": FORMAT_VERSION,
        "policy": as_record(agent.policy),
        "learners": [as_record((one.spec, one.steps, one.curve)) for one in checkpoints.values()],
    }
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=text, **arrays)


def load(path: Path) -> tuple[Agent, dict[Decision, Checkpoint]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise ValueError(f"it unpacks to over {MOST_BYTES // 2**20} MB")
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays["header"].tobytes())
        version = header["formatVersion"]
        if version == FORMAT_VERSION:
            return _unpack(header, arrays)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise OarfError(
            f"{path} is not a network that oarf saved, or is damaged ({error}); learn again."
        ) from None
    raise OarfError(
        f"{path} has format version {version}, and this oarf reads {FORMAT_VERSION}; upgrade oarf."
    )


def under(folder: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays whose names begin with ``folder/``, without that."""
    start = f"{folder}/"
    return {name.removeprefix(start): one for name, one in arrays.items() if name.startswith(start)}


def _unpack(header: Any, arrays: dict[str, np.ndarray]) -> tuple[Agent, dict[Decision, Checkpoint]]:
    scorers, checkpoints = {}, {}
    for spec, steps, curve in from_record(header["learners"], TrainingSpec, Ask):
        weights = under(f"{spec.kind.term}/network", arrays)
        found = {name: one.shape for name, one in weights.items() if np.isfinite(one).all()}
        if found != shapes(len(spec.ask.inputs), "others" in weights):
            raise ValueError(f"the weights for {spec.kind.term} do not fit its inputs")
        scorers[spec.kind] = Scorer(spec.ask, weights)
        learner = under(f"{spec.kind.term}/learner", arrays)
        checkpoints[spec.kind] = Checkpoint(spec, steps, curve, learner)
    return Agent(from_record(header["policy"]), scorers), checkpoints
