"""What fields, typed notes and stamps show, which need not be what they hold."""

from collections.abc import Sequence

import numpy as np

from pagerush.pages.annotations import Annotations, is_plain
from pagerush.pages.canvas import Canvas
from pagerush.pages.layer import Field, Rect, Word
from pagerush.pages.text_layer import SOFT_HYPHEN


def as_shown(annotations: Annotations, flat: Canvas, words: Sequence[Word]) -> list[Field]:
    """`flat` is the page with its annotations drawn into it, and `words` are those that they added."""
    fields = []
    for field, own in zip(annotations.fields, _shared_out(annotations.fields, words), strict=True):
        if field.kind == "tick":
            if not (annotations.is_marked_up(field.box) and is_plain(flat, field.box)):
                fields.append(field)
        elif field.box in annotations.drawn:
            fields.append(field._replace(value=_value(field, own)))
        else:
            fields.append(field)
    return [field for field in fields if field.value or field.box not in annotations.notes]


def _shared_out(fields: Sequence[Field], words: Sequence[Word]) -> list[list[Word]]:
    """A word goes to the smallest field that it lies in."""
    points = np.array([(word.x, word.y) for word in words]).reshape(-1, 2)
    order = points[:, 1].argsort()
    xs, ys = points[order].T
    free = np.ones(len(words), bool)
    found: list[list[Word]] = [[] for _ in fields]
    for place in sorted(range(len(fields)), key=lambda place: _area(fields[place].box)):
        left, top, right, bottom = fields[place].box
        band = slice(*ys.searchsorted([top, bottom]))
        inside = free[band] & (left <= xs[band]) & (xs[band] <= right)
        free[band] &= ~inside
        found[place] = [words[index] for index in sorted(order[band][inside].tolist())]
    return found


def _area(box: Rect) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _value(field: Field, words: Sequence[Word]) -> str:
    """The stored value where that is what shows, since it has the true spaces and line breaks."""
    seen = [word for word in words if word.visibility == "visible"]
    shown = "".join(word.text for word in seen).replace(SOFT_HYPHEN, "-\n").strip()
    letters, stored = "".join(shown.split()), "".join(field.value.split())
    if any(word.garbled for word in seen):
        return field.value if len(seen) == len(words) else ""
    if field.kind == "choice":
        # A list draws all its options.
        chosen = all("".join(label.split()) in letters for label in field.value.split(", "))
        return field.value if chosen else "" if "\n" in shown else shown
    return field.value if sorted(letters) == sorted(stored) else shown
