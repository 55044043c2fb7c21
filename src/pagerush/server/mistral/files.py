"""Receiving an upload."""

from collections.abc import AsyncGenerator
from typing import Any

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from pagerush.export.json import encodable
from pagerush.server.admission import Reserve
from pagerush.server.errors import ApiError, AsciiJSONResponse
from pagerush.server.exchange import Exchange
from pagerush.server.uploads import Upload

_LONGEST_NAME = 255
_MOST_FIELDS = 16


class UploadExchange(Exchange):
    async def _answer(self, reserve: Reserve) -> None:
        body, headers = await self._body(reserve), self._request.headers

        async def chunks() -> AsyncGenerator[bytes, None]:
            yield body

        try:
            form = await MultiPartParser(headers, chunks(), max_files=1, max_fields=_MOST_FIELDS).parse()
        except (MultiPartException, LookupError, ValueError):
            raise _no_file() from None
        try:
            if not isinstance(file := form.get("file"), UploadFile):
                raise _no_file()
            name = encodable(file.filename or "document")[-_LONGEST_NAME:]
            upload = self._service.uploads.add(name, await file.read())
        finally:
            await form.close()
        await self._respond(AsciiJSONResponse(describe(upload)))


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


def _no_file() -> ApiError:
    return ApiError(400, "invalid_value", "send multipart/form-data with one file, in the field 'file'", param="file")
