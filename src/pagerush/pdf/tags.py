"""The elements of a tagged PDF's structure tree that each text object belongs to."""

import ctypes
from functools import cache
from itertools import compress, count

import numpy as np

from pagerush.document.layer import Tags
from pagerush.pdf.bulk import each, function, members, wide_text
from pagerush.pdf.objects import Objects
from pagerush.pdf.pdfium import Handle, raw

_ARTIFACT: Tags = (("Artifact", 0),)
_DEEPEST, _MOST_ELEMENTS = 48, 50_000  # a damaged tree can hold itself


def read_tags(page: Handle, objects: Objects) -> dict[int, Tags]:
    """By the address of the object. Elements are numbered from 1 in the tree's order, and the outermost is first."""
    drawn = np.flatnonzero((objects.kinds == raw.FPDF_PAGEOBJ_FORM) | (objects.kinds == raw.FPDF_PAGEOBJ_TEXT))
    handles = objects.handles[drawn]
    owners, places = members(each("FPDFPageObj_CountMarks", handles))
    if not len(owners):
        return {}
    marks, paths, found = each("FPDFPageObj_GetMark", handles[owners], places), _paths(page), dict[int, Tags]()
    identifiers = each("FPDFPageObj_GetMarkedContentID", handles).tolist()
    untagged = np.array([identifier not in paths for identifier in identifiers])[owners]
    is_artifact = cache(lambda mark: _mark_name(mark) == "Artifact")
    artifacts = set(compress(handles[owners[untagged]].tolist(), map(is_artifact, marks[untagged].tolist())))
    forms = np.append(objects.handles, 0)[objects.holders[drawn]].tolist()
    for handle, form, identifier in zip(handles.tolist(), forms, identifiers, strict=True):
        # A form's own ids may belong to another numbering, so what marks the form as a whole comes first.
        if tags := found.get(form) or paths.get(identifier) or (handle in artifacts and _ARTIFACT):
            found[handle] = tags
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
        children = [function("FPDF_StructElement_GetChildAtIndex")(element, place) for place in places]
        for place in (place for place in places if not children[place]):
            if (identifier := function("FPDF_StructElement_GetChildMarkedContentID")(element, place)) >= 0:
                paths[identifier] = path
        for child in children:
            visit(child, path)

    try:
        for place in range(function("FPDF_StructTree_CountChildren")(tree)):
            visit(function("FPDF_StructTree_GetChildAtIndex")(tree, place), ())
    finally:
        function("FPDF_StructTree_Close")(tree)
    return paths
