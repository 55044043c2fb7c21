"""Which rectangles touch, directly or through others. A coarse grid keeps the time linear in their number."""

from collections.abc import Sequence

import numpy as np

from pagerush.document.geometry import Rect

_CELLS = 300  # along the page's longer side, so a cell is about a millimetre


def clusters(rects: Sequence[Rect], size: tuple[int, int]) -> list[list[int]]:
    """Groups of indices, each in ascending order."""
    if not rects:
        return []
    cells = np.clip(np.nan_to_num(np.array(rects)) * (_CELLS / max(size)), 0, _CELLS - 1).astype(int).tolist()
    grid = np.zeros((_CELLS, _CELLS + 2), np.int8)
    for left, top, right, bottom in cells:
        grid[top : max(top, bottom) + 1, left + 1 : max(left, right) + 2] = 1
    # Number the horizontal runs, and unite those that lie on one another.
    runs = (np.cumsum(np.diff(grid) == 1).reshape(_CELLS, -1) * grid[:, 1:])[:, :-1]
    count = int(runs.max()) + 1
    touching = (runs[:-1] > 0) & (runs[1:] > 0)
    roots = list(range(count))

    def root(run: int) -> int:
        while roots[run] != run:
            roots[run] = run = roots[roots[run]]
        return run

    for pair in np.unique(runs[:-1][touching] * count + runs[1:][touching]).tolist():
        roots[root(pair % count)] = root(pair // count)
    groups: dict[int, list[int]] = {}
    for index, (left, top, _, _) in enumerate(cells):
        groups.setdefault(root(int(runs[top, left])), []).append(index)
    return list(groups.values())
