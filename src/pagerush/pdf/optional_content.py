"""Which annotations lie on layers that are off when the file opens. pdfium minds layers only within content."""

from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

_DEEPEST = 32  # levels of a visibility expression, which can hold itself


class Layers:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._properties = entry(pdf.Root, "/OCProperties")
        default = entry(self._properties, "/D")
        self._on, self._off = (_ids(entry(default, key)) for key in ("/ON", "/OFF"))
        if entry(default, "/BaseState") == Name.OFF:
            self._off |= _ids(entry(self._properties, "/OCGs")) - self._on

    def switched_off(self, page: object) -> frozenset[int]:
        annotations = listed(entry(page, "/Annots")) if self._properties is not None else []
        return frozenset(
            index
            for index, annotation in enumerate(annotations)
            if not (self._shows(entry(annotation, "/OC")) and self._shows(entry(annotation, "/AP", "/N", "/OC")))
        )

    def _shows(self, layer: Any) -> bool:
        """`layer` is a group, a membership dictionary, or None."""
        if not isinstance(layer, Dictionary):
            return True
        if layer.get("/Type") != Name.OCMD and "/OCGs" not in layer and "/VE" not in layer:
            return self._is_on(layer)
        if isinstance(expression := layer.get("/VE"), Array):
            return self._holds(expression, set())
        states = [self._is_on(group) for group in listed(layer.get("/OCGs")) if isinstance(group, Dictionary)]
        policies = {"/AllOn": all(states), "/AnyOff": not all(states), "/AllOff": not any(states)}
        return not states or policies.get(str(layer.get("/P")), any(states))

    def _is_on(self, group: Dictionary) -> bool:
        """A group that is only for printing says so in its usage."""
        return group.objgen not in self._off and entry(group, "/Usage", "/View", "/ViewState") != Name.OFF

    def _holds(self, expression: Any, within: set[tuple[int, int]]) -> bool:
        if isinstance(expression, Dictionary):
            return self._is_on(expression)
        if not (parts := listed(expression)) or expression.objgen in within or len(within) > _DEEPEST:
            return False
        within = within | {expression.objgen} if expression.is_indirect else within
        values = (self._holds(part, within) for part in parts[1:] if isinstance(part, Array | Dictionary))
        return all(values) if parts[0] == Name.And else any(values) != (parts[0] == Name.Not)


def entry(holder: Any, *keys: str) -> Any:
    """What these keys lead to, or None if something on the way is missing or no dictionary."""
    for key in keys:
        holder = holder.get(key) if isinstance(holder, Dictionary | Stream) else None
    return holder


def listed(value: Any) -> list[Any]:
    """An array's items. PDF lets a single item stand for an array of one."""
    return list(value.as_list()) if isinstance(value, Array) else [] if value is None else [value]


def _ids(groups: Any) -> set[tuple[int, int]]:
    return {group.objgen for group in listed(groups) if isinstance(group, Dictionary)}
