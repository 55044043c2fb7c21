"""What fields and other annotations show, which need not be what they hold."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from pagerush.document.arrays import Floats
from pagerush.document.layer import Field, Tags, Word
from pagerush.pdf.annotations import Annotations, is_plain
from pagerush.pdf.canvas import Canvas, shared_boxes
from pagerush.pdf.text_layer import SOFT_HYPHEN

_BEYOND_ASCII = re.compile(r"[^!-~]")
_LEAST_COVER = 0.25  # of a field's height, and as wide. What only touches its edge hides nothing.


def as_shown(annotations: Annotations, canvas: Canvas, words: Sequence[Word]) -> tuple[list[Field], list[Word]]:
    """The fields, and the visible words that lie in none. The `tags` of `words` tell which annotation drew each."""
    shares, loose = _shared_out(annotations.fields, words)
    covers = np.array([*annotations.markup, *canvas.redactions]).reshape(-1, 4)
    fields = []
    for field, own in zip(annotations.fields, shares, strict=True):
        is_covered = _is_covered(field, covers)
        if field.kind != "tick":
            value = _value(field, own, field.box in annotations.generated and not is_covered)
            if value or not (field.box in annotations.notes or (is_covered and is_plain(canvas, field.box))):
                fields.append(field._replace(value=value))
        elif not (is_covered and is_plain(canvas, field.box)):
            fields.append(field)
    return fields, loose


def _is_covered(field: Field, covers: Floats) -> bool:
    """Whether another annotation lies over some of it."""
    shared = shared_boxes(covers, np.array(field.box))
    deep = (shared[:, 2:] - shared[:, :2]).min(axis=1) > _LEAST_COVER * field.box.height
    itself = field.kind == "text" and (covers == field.box).all(axis=1).any()
    return bool(deep.sum() > itself)


def _shared_out(fields: Sequence[Field], words: Sequence[Word]) -> tuple[list[list[Word]], list[Word]]:
    """An annotation's words go to the smallest field that holds all those that show."""
    groups: defaultdict[Tags, list[Word]] = defaultdict(list)
    for word in words:
        groups[word.tags].append(word)
    boxes = np.array([field.box for field in fields]).reshape(-1, 4)
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    shares: list[list[Word]] = [[] for _ in fields]
    loose = []
    for group in groups.values():
        seen = [word for word in group if word.visibility == "visible"]
        points = np.array([(word.x, word.y) for word in seen or group[:1]])
        holds = (boxes[:, :2] <= points.min(axis=0)).all(axis=1) & (points.max(axis=0) <= boxes[:, 2:]).all(axis=1)
        if holds.any():
            shares[int(np.where(holds, areas, np.inf).argmin())] += group
        else:
            loose += [word._replace(tags=()) for word in seen]
    return shares, loose


def _value(field: Field, words: Sequence[Word], is_generated: bool) -> str:
    """The stored value where that is what shows, since it has the true spaces and line breaks."""
    seen = [word for word in words if word.visibility == "visible"]
    shown = "".join(word.text for word in seen).replace(SOFT_HYPHEN, "-\n").strip()
    letters, stored = "".join(shown.split()), "".join(field.value.split())
    # A viewer finds a font for every script. pdfium leaves out the letters that it has none for.
    if is_generated and sorted(_BEYOND_ASCII.sub("", letters)) == sorted(_BEYOND_ASCII.sub("", stored)):
        return field.value
    if any(word.garbled for word in seen) and field.value:
        return field.value if len(seen) == len(words) else "".join(w.text for w in seen if not w.garbled).strip()
    if field.kind == "choice" and field.value:
        # A list draws all its options.
        chosen = all("".join(label.split()) in letters for label in field.value.split(", "))
        return field.value if chosen else "" if "\n" in shown else shown
    if field.kind == "choice" and "\n" in shown:
        return ""
    return field.value if sorted(letters) == sorted(stored) else shown
