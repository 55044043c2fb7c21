"""A conversion as the events that the viewer shows. Only `html` in them is markup, and it is escaped here."""

import base64
import io
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from PIL.Image import Image

from pagerush.conversion.events import Excerpt, FileStarted, PageSoFar, Progress
from pagerush.document import Usage
from pagerush.export.page_html import page_html
from pagerush.results import Document, PageResult
from pagerush.server.admission import Reserve
from pagerush.server.body import parse_body
from pagerush.server.documents import outcome
from pagerush.server.exchange import Exchange
from pagerush.server.schema import Body
from pagerush.server.service import Service
from pagerush.verify import review

_PREVIEW_SIDE = 1600


class ViewRequest(Body):
    password: str | None = None
    rotate: str | None = None
    pages: str | None = None
    read: str | None = None
    ocr: str | None = None
    languages: str | None = None


class ViewExchange(Exchange):
    def __init__(self, service: Service, file_id: str) -> None:
        super().__init__(service)
        self._file_id = file_id
        self._results: list[PageResult] = []
        self._sent: dict[int, PageResult] = {}  # the latest state of each page that is being read

    async def _answer(self, reserve: Reserve) -> str:
        service, stream = self._service, self._stream
        request = parse_body(await self._body(reserve), ViewRequest)
        upload = service.uploads.get(self._file_id)
        reserve(len(upload.data))
        chosen = request.model_dump(exclude_none=True, exclude={"read", "ocr", "languages"})
        options = replace(service.config.options_for(request.read, request.ocr, request.languages), **chosen)
        events = service.documents.convert(Excerpt(upload.data, upload.name), options, self._present, live=True)
        await stream.start()
        with stream.kept_alive(service.config.keep_alive_seconds):
            async with aclosing(events):
                async for event in events:
                    if event:
                        await stream.event(event)
        document = Document(upload.name, service.config.model_name, self._results, upload.data, request.password)
        service.uploads.keep(upload, document)
        await stream.event({"finished": True})
        await stream.end()
        return outcome(self._results)

    def _present(self, event: Progress) -> dict[str, Any] | None:
        if isinstance(event, FileStarted):
            return {"count": event.page_count}
        if isinstance(event, PageResult):
            self._results.append(event)
            self._sent.pop(event.number, None)
            notes = {"problem": review.problem(event), "concerns": review.concerns(event)}
            return _page(event) | notes | {"status": event.status, "confidence": event.confidence}
        if isinstance(event, PageSoFar):
            result = replace(event.result, usage=Usage())
            if (before := self._sent.get(result.number)) != result:
                self._sent[result.number] = result
                return _page(result) | ({} if before else {"image": _preview(event.page.image)})
        return None


def _page(page: PageResult) -> dict[str, Any]:
    return {
        "number": page.number,
        "size": [page.width, page.height],
        "html": page_html(page, headers=True),
        "boxes": [block.box for block in page.blocks],
        "skipped": page.comparison.skipped if page.comparison else [],
    }


def _preview(image: Image) -> str:
    small, file = image.copy(), io.BytesIO()
    small.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE))
    small.save(file, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
