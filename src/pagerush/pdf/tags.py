"""The elements of a tagged PDF's structure tree that each text object belongs to."""

import ctypes
from functools import cache
from itertools import count

from pagerush.document.layer import Tags
from pagerush.pdf.bulk import each, function, wide_text
from pagerush.pdf.objects import Objects
from pagerush.pdf.pdfium import Handle, raw

_ARTIFACT: Tags = (("Artifact", 0),)
_DEEPEST, _MOST_ELEMENTS = 48, 50_000  # a damaged tree can hold itself


def read_tags(page: Handle, objects: Objects) -> dict[int, Tags]:
    """By the address of the object. Elements are numbered from 1 in the tree's order, and the outermost is first."""
    paths = _paths(page)
    found: dict[int, Tags] = {}
    mark_name = cache(_mark_name)
    handles = objects.of_kind(raw.FPDF_PAGEOBJ_FORM) + objects.of_kind(raw.FPDF_PAGEOBJ_TEXT)
    for handle, marks in zip(handles, each("FPDFPageObj_CountMarks", handles), strict=True):
        # A form's own ids may belong to another numbering, so what marks the form as a whole comes first.
        if (form := objects.form_around(handle)) in found:
            found[handle] = found[form]
        elif marks > 0:
            if paths and (identifier := function("FPDFPageObj_GetMarkedContentID")(handle)) in paths:
                found[handle] = paths[identifier]
            elif any(mark_name(function("FPDFPageObj_GetMark")(handle, n)) == "Artifact" for n in range(marks)):
                found[handle] = _ARTIFACT
    return found


def _mark_name(mark: int) -> str:
    buffer, length = ctypes.create_string_buffer(64), ctypes.c_ulong()
    function("FPDFPageObjMark_GetName")(mark, buffer, len(buffer), ctypes.byref(length))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _paths(page: Handle) -> dict[int, Tags]:
    """By marked content id."""
    if not (tree := function("FPDF_StructTree_GetForPage")(page)):
        return {}
    paths: dict[int, Tags] = {}
    numbers = count(1)

    def visit(element: int | None, outer: Tags) -> None:
        if not element or len(outer) >= _DEEPEST or (number := next(numbers)) > _MOST_ELEMENTS:
            return
        path = (*outer, (wide_text("FPDF_StructElement_GetType", element), number))
        places = range(function("FPDF_StructElement_CountChildren")(element))
        for identifier in each("FPDF_StructElement_GetChildMarkedContentID", element, places):
            if identifier >= 0:
                paths[identifier] = path
        for child in filter(None, each("FPDF_StructElement_GetChildAtIndex", element, places)):
            visit(child, path)

    try:
        for root in each(
            "FPDF_StructTree_GetChildAtIndex", tree, range(function("FPDF_StructTree_CountChildren")(tree))
        ):
            visit(root, ())
    finally:
        function("FPDF_StructTree_Close")(tree)
    return paths
