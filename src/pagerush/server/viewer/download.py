"""A conversion's result as a file."""

import io
from functools import partial

from starlette.responses import Response

from pagerush.export.formats import check_format, write
from pagerush.export.options import OutputOptions
from pagerush.pages import Watch
from pagerush.server.admission import Reserve
from pagerush.server.errors import ApiError
from pagerush.server.exchange import Exchange
from pagerush.server.service import Service

_HEADERS = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}


class DownloadExchange(Exchange):
    def __init__(self, service: Service, file_id: str, format: str, options: OutputOptions) -> None:
        super().__init__(service)
        self._file_id, self._format, self._options = file_id, format, options

    async def _answer(self, reserve: Reserve) -> None:
        await self._body(reserve)
        check_format(self._format)
        service = self._service
        if (document := service.uploads.get(self._file_id).document) is None:
            raise ApiError(409, "not_converted", "this file has not been converted; wait for that to end")
        file, watch = io.BytesIO(), Watch(service.config.limits.render_timeout)
        try:
            work = partial(write, document, self._format, file, self._options, watch=watch)
            await service.dispatcher.prepare(work, lambda: True)  # a long one must not hold up requests
        finally:
            watch.abandoned.set()
        await self._respond(Response(file.getvalue(), media_type="application/octet-stream", headers=_HEADERS))
