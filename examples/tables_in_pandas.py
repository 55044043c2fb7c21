"""Each table of a document as a DataFrame: python tables_in_pandas.py report.pdf"""

import sys

import pandas as pd

import pagerush


def frames(path):
    """Cells are strings, which keeps 007 as it is. `pd.to_numeric` converts a column."""
    return [pd.DataFrame(table.body, columns=table.columns) for table in pagerush.convert(path).tables]


if __name__ == "__main__":
    print(*frames(sys.argv[1]), sep="\n\n")
