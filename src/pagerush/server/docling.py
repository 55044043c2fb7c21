"""docling-serve's route for converting a file."""

import asyncio
import base64
import re
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from pagerush.conversion.events import Excerpt
from pagerush.document.blocks import FURNITURE
from pagerush.document.review import problem
from pagerush.document.spans import live_text
from pagerush.export.figures import figure_links
from pagerush.export.json import encodable
from pagerush.export.markdown import write_markdown
from pagerush.export.results import Document
from pagerush.server.admission import Reserve
from pagerush.server.body import validated
from pagerush.server.documents import outcome
from pagerush.server.errors import ApiError
from pagerush.server.forms import read_form
from pagerush.server.schema import Body, form_operation
from pagerush.server.service import Service
from pagerush.server.whole_reply import DocumentExchange

_LISTS = ("to_formats", "page_range")  # which come as a field for each item
_CONTENTS = ("md", "json", "html", "text", "doctags")
_LONGEST_BREAK = 256  # characters. It is repeated for every page.


class ConvertRequest(Body):
    """The form's other fields choose among docling's own engines, and are ignored."""

    to_formats: list[str] = Field(default_factory=lambda: ["md"])
    image_export_mode: Literal["placeholder", "embedded", "referenced"] = "placeholder"
    page_range: tuple[Annotated[int, Field(ge=1, lt=2**64)], Annotated[int, Field(ge=1, lt=2**64)]] | None = None
    md_page_break_placeholder: Annotated[str, Field(max_length=_LONGEST_BREAK)] = ""
    force_ocr: bool = False
    read: str | None = None  # pagerush's own, as are the next three
    ocr: str | None = None
    languages: str | None = None
    strict: bool = False


def docling_routes(service: Service) -> APIRouter:
    routes = APIRouter()

    @routes.post("/convert/file", openapi_extra=form_operation("files"))
    async def convert_file() -> Response:
        return ConvertExchange(service)

    return routes


class ConvertExchange(DocumentExchange):
    file_param = "files"

    async def _answer(self, reserve: Reserve) -> str:
        config, start = self._service.config, time.perf_counter()
        name, data, fields = await read_form(self._request.headers, await self._body(reserve), "files")
        given = {key: fields.getlist(key) if key in _LISTS else fields[key] for key in fields if fields[key]}
        request = validated(given, ConvertRequest)
        if not _WRITERS.keys() & request.to_formats:
            raise ApiError(
                400, "invalid_value", f"to_formats must name one of {', '.join(_WRITERS)}", param="to_formats"
            )
        if (span := request.page_range) and span[0] > span[1]:
            raise ApiError(
                400, "invalid_value", "page_range runs backwards; put the lower page first", param="page_range"
            )
        options = config.options_for(
            request.read or ("model" if request.force_ocr else None), request.ocr, request.languages
        )
        pages = f"{span[0]}-{span[1]}" if span else None
        options = replace(options, pages=pages, figures=request.image_export_mode == "embedded")
        results = await self._convert(Excerpt(data, name), options, request.strict)
        contents = await asyncio.to_thread(lambda: _contents(Document(name, config.model_name, results), request))
        errors = [f"page {page.number}: {cause}" for page in results if (cause := problem(page))]
        reply = _outcome("partial_success" if errors else "success", errors) | {
            "document": {"filename": name, **contents},
            "processing_time": time.perf_counter() - start,
        }
        await self._reply(reply, results, request.strict)
        return outcome(results)

    def _late_failure(self, error: ApiError) -> dict[str, Any]:
        return error.body() | _outcome("failure", [str(error)])


def _outcome(status: str, errors: Sequence[str]) -> dict[str, Any]:
    items = [{"component_type": "model", "module_name": "pagerush", "error_message": error} for error in errors]
    return {"status": status, "errors": items, "timings": {}}


def _contents(document: Document, request: ConvertRequest) -> dict[str, str | None]:
    made = {name: encodable(write(document, request)) for name, write in _WRITERS.items() if name in request.to_formats}
    return {f"{name}_content": made.get(name) for name in _CONTENTS}


def _markdown(document: Document, request: ConvertRequest) -> str:
    folder = uuid.uuid4().hex  # no page's text holds it
    if mark := request.md_page_break_placeholder:  # clients cut there, so each page must stand by itself
        text = f"\n\n{mark}\n\n".join(write_markdown([page], figure_folder=folder) for page in document.pages)
    else:
        text = document.to_markdown(figure_folder=folder)
    figures = {link: page.figures[n] for page in document.pages for n, link in figure_links(page, folder).items()}
    return re.sub(
        rf"{folder}/[^)]+", lambda link: f"data:image/png;base64,{base64.b64encode(figures[link[0]]).decode()}", text
    )


def _text(document: Document, request: ConvertRequest) -> str:
    blocks = (block for page in document.pages for block in page.blocks)
    return "\n\n".join(filter(None, (live_text(block) for block in blocks if block.label not in FURNITURE)))


_WRITERS: dict[str, Callable[[Document, ConvertRequest], str]] = {
    "md": _markdown,
    "text": _text,
    "html": lambda document, request: document.to_html(),
}
