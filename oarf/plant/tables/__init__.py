"""The one reader of users' tables, from CSV files and workbooks."""

from oarf.plant.tables.finding import read_sheets, read_table
from oarf.plant.tables.options import TableOptions
from oarf.plant.tables.table import Table

__all__ = ["Table", "TableOptions", "read_sheets", "read_table"]
