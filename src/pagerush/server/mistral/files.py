"""Receiving an upload."""

from typing import Any

from pagerush.server.admission import Reserve
from pagerush.server.errors import AsciiJSONResponse
from pagerush.server.exchange import Exchange
from pagerush.server.forms import read_form
from pagerush.server.uploads import Upload


class UploadExchange(Exchange):
    async def _answer(self, reserve: Reserve) -> None:
        form = await read_form(self._request.headers, await self._body(reserve), "file")
        await self._respond(AsciiJSONResponse(describe(self._service.uploads.add(form.name, form.data))))


def describe(upload: Upload) -> dict[str, Any]:
    return {
        "id": upload.id,
        "object": "file",
        "bytes": len(upload.data),
        "created_at": upload.created,
        "expires_at": upload.expires,
        "filename": upload.name,
        "purpose": "ocr",
        "sample_type": "ocr_input",
        "source": "upload",
        "deleted": False,
    }
