"""Imports a frePPLe model: sheets named after its tables, in one workbook or several."""

from oarf.plant.importers.erp.frepple.draft import frepple_draft
from oarf.plant.importers.erp.frepple.sheets import is_frepple

__all__ = ["frepple_draft", "is_frepple"]
