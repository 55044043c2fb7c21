"""Taking a scan's hidden OCR layer out of its page. Nothing that shows is touched."""

from collections import Counter
from typing import Any

import pikepdf
from pikepdf import Dictionary, Name, Object

_SHOWING = ("Tj", "TJ", "'", '"')
_INVISIBLE = 3  # the text rendering mode
_DEEPEST = 8  # forms within forms, which can also hold themselves


def strip_hidden_text(pdf: pikepdf.Pdf, page: pikepdf.Page, nothing_shows: bool) -> bool:
    """Whether there was any. If none of the page's text shows, that which a picture is painted over goes too."""
    stripped = _stripped(pdf, page.obj, page.resources, 0, nothing_shows, False, 0)
    if stripped:
        page.Contents, page.Resources = pdf.make_stream(stripped[0]), stripped[1]
    return bool(stripped)


def _stripped(
    pdf: pikepdf.Pdf, owner: Object, resources: Object, mode: int, buries: bool, buried: bool, depth: int
) -> tuple[bytes, Object] | None:
    """New content and resources, if they differ. Forms are copied, since other pages may share them."""
    steps: list[Any] = pikepdf.parse_content_stream(owner)
    operators = [str(step.operator) for step in steps]
    last_picture = max((n for n, each in enumerate(operators) if buries and each in ("Do", "INLINE IMAGE")), default=0)
    objects = dict(resources.get("/XObject", Dictionary()).items())
    drawn = Counter(str(step.operands[0]) for step in steps if str(step.operator) == "Do" and step.operands)
    modes: list[int] = []
    shown: dict[int, bool] = {}  # in the present text object, whether each showing is hidden
    dropped: set[int] = set()
    copied = False
    for index, (operator, step) in enumerate(zip(operators, steps, strict=True)):
        if operator == "q":
            modes.append(mode)
        elif operator == "Q" and modes:
            mode = modes.pop()
        elif operator == "Tr" and step.operands:
            mode = step.operands[0]
        elif operator in _SHOWING:
            shown[index] = mode == _INVISIBLE or buried or index < last_picture
        elif operator == "ET":  # hidden text moves the visible text that follows it, so a mixed object stays
            dropped |= shown.keys() if all(shown.values()) else set()
            shown = {}
        elif operator == "Do" and step.operands and depth < _DEEPEST:
            form = objects.get(name := str(step.operands[0]))
            if isinstance(form, pikepdf.Stream) and form.get("/Subtype") == Name.Form:
                # One that is drawn again may show there.
                state = (mode, buries, buried or index < last_picture) if drawn[name] == 1 else (0, False, False)
                if inner := _stripped(pdf, form, form.get("/Resources", resources), *state, depth + 1):
                    objects[name], copied = _copy(pdf, form, *inner), True
    if not (dropped or copied):
        return None
    content = pikepdf.unparse_content_stream([step for index, step in enumerate(steps) if index not in dropped])
    return content, Dictionary(dict(resources.items()) | {"/XObject": Dictionary(objects)})


def _copy(pdf: pikepdf.Pdf, form: Object, content: bytes, resources: Object) -> Object:
    kept = {key: value for key, value in form.items() if key not in ("/Length", "/Filter", "/DecodeParms")}
    return pdf.make_stream(content, kept | {"/Resources": resources})
