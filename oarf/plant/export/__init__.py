"""Rules as calculations over a table of work in progress, in Python, SQL or a workbook."""
