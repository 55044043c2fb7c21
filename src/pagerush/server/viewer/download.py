"""A conversion's result as a file."""

import io
import re
from functools import partial
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from starlette.responses import Response

from pagerush.export.figures import FOLDER_SUFFIX, figure_names
from pagerush.export.formats import check_format, write
from pagerush.export.options import OutputOptions
from pagerush.export.results import Document
from pagerush.server.admission import Reserve
from pagerush.server.errors import ApiError
from pagerush.server.exchange import Exchange
from pagerush.server.service import Service
from pagerush.system.workers import Watch

_HEADERS = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}


class DownloadExchange(Exchange):
    def __init__(self, service: Service, file_id: str, format: str, options: OutputOptions) -> None:
        super().__init__(service)
        self._file_id, self._format, self._options = file_id, format, options

    async def _answer(self, reserve: Reserve) -> None:
        await self._body(reserve)
        if self._format != "zip":
            check_format(self._format)
        service = self._service
        if (document := service.uploads.get(self._file_id).document) is None:
            raise ApiError(409, "not_converted", "this file has not been converted; wait for that to end")
        file, watch = io.BytesIO(), Watch(service.config.limits.render_timeout)
        try:
            work = (
                partial(_write_zip, document, file, self._options)
                if self._format == "zip"
                else partial(write, document, self._format, file, self._options, watch=watch)
            )
            await service.dispatcher.prepare(work, lambda: True)  # a long one must not hold up requests
        finally:
            watch.abandoned.set()
        await self._respond(Response(file.getvalue(), media_type="application/octet-stream", headers=_HEADERS))


def _write_zip(document: Document, file: IO[bytes], options: OutputOptions) -> None:
    """The Markdown, and the folder of figures that it links to."""
    stem = re.sub(r"[^\w .-]", "_", re.sub(r"\.[^.]*$", "", document.source)).strip(". ") or "document"
    with ZipFile(file, "w") as archive:
        write(document, "md", markdown := io.BytesIO(), options, stem + FOLDER_SUFFIX)
        archive.writestr(f"{stem}.md", markdown.getvalue(), ZIP_DEFLATED)
        for page in document.pages:
            for index, name in figure_names(page).items():
                archive.writestr(f"{stem}{FOLDER_SUFFIX}/{name}", page.figures[index])
