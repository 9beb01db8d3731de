"""Decides what a set of files is, and hands it to its importer."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from oarf.plant.importers.draft import Draft, ImportOptions, Notes
from oarf.plant.importers.instances import instance_draft, is_instance
from oarf.plant.importers.shop_file import Mappings
from oarf.sim.errors import OarfError


def draft_of(paths: Sequence[Path], options: ImportOptions, notes: Notes) -> tuple[Draft, Mappings]:
    if len(paths) > 1 or not is_instance(paths[0], options.encoding):
        raise OarfError("Only one benchmark file can be imported so far.")
    return instance_draft(paths[0], options.encoding, notes), {paths[0].name: {}}
