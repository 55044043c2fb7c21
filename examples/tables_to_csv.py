"""Prints every table of a document as CSV: python tables_to_csv.py report.pdf"""

import csv
import sys

import pagerush

writer = csv.writer(sys.stdout)
for page in pagerush.Converter().pages(sys.argv[1], figures=False):
    if not page.complete:
        print(f"page {page.number} is {page.status}", file=sys.stderr)
    for table in (block for block in page.blocks if block.cells):
        height = max(cell.row for cell in table.cells) + 1
        width = max(cell.column for cell in table.cells) + 1
        texts = {(cell.row, cell.column): cell.text for cell in table.cells}
        writer.writerows([texts.get((row, column), "") for column in range(width)] for row in range(height))
        writer.writerow([])
