"""What no table does, whatever it is about and however it is drawn.

Each test yields the cells that break its rule, with how surely that is a fault, from 0 to 1.
"""

from collections.abc import Callable

from pagerush.layout.tables.cells import Cells
from pagerush.layout.tables.faults import fused, irregular, prose, strays
from pagerush.layout.tables.faults.shared import Faults

STACKED, FUSED_COLUMNS, FUSED_ROWS = "cells hold several values", "cells hold two columns", "rows are fused"
CUT, UNLEVEL, UNALIGNED = "sentences run on across cells", "cells miss their row's baseline", "cells are out of line"
LONE, ABREAST = "texts stand alone", "two things stand side by side"

ALONG = "sentences run on along rows"
FOREIGN = CUT, ALONG, ABREAST  # these show other text in the grid. The rest show a table that is badly parted.

TESTS: dict[str, Callable[[Cells], Faults]] = {
    STACKED: fused.stacked_values,
    FUSED_COLUMNS: fused.fused_columns,
    FUSED_ROWS: fused.fused_rows,
    CUT: prose.cut_sentences,
    ALONG: prose.cut_lines,
    UNLEVEL: irregular.off_the_baseline,
    UNALIGNED: irregular.out_of_line,
    "columns change their type": strays.mixed_types,
    LONE: strays.lone_texts,
    "a title has joined its header": strays.titles,
    "a list adjoins it": strays.list_items,
    "rows stand apart": strays.far_rows,
    "rulings run through cells": fused.ruled_through,
    ABREAST: strays.side_by_side,
    "a heading parts it": strays.one_under_another,
    "totals do not add up": irregular.wrong_totals,
}
