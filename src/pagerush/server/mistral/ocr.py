"""One exchange on /ocr."""

import asyncio
import re
from dataclasses import replace

from pagerush.conversion.events import Excerpt
from pagerush.errors import UsageError
from pagerush.pages import parse_pages
from pagerush.server import attachments
from pagerush.server.admission import Reserve
from pagerush.server.body import parse_body
from pagerush.server.documents import outcome
from pagerush.server.errors import ApiError
from pagerush.server.mistral.pages import PageWriter
from pagerush.server.mistral.schema import Chunk, OcrRequest
from pagerush.server.whole_reply import DocumentExchange
from pagerush.structure.running import judged

# A proxy may have changed the host or the prefix, so an upload's URL is known by its end. It is never fetched.
_UPLOAD_URL = re.compile(r"https?://[^?#]{1,2000}/files/([0-9a-f-]{36})/content")


class OcrExchange(DocumentExchange):
    file_param = "document"

    async def _answer(self, reserve: Reserve) -> str:
        service = self._service
        request = parse_body(await self._body(reserve), OcrRequest)
        data, strict = await self._load(request.document, reserve), bool(request.strict)
        wanted, figures = _counted_from_one(request.pages), bool(request.include_image_base64)
        options = service.config.options_for(request.read, request.ocr, request.languages)
        options = replace(options, pages=wanted, figures=figures)
        results = await self._convert(Excerpt(data, "document"), options, strict)
        pages = await asyncio.to_thread(lambda: list(map(PageWriter(request).page, judged(results))))
        usage = {"pages_processed": len(pages), "doc_size_bytes": len(data)}
        reply = {"pages": pages, "model": service.config.model_name, "usage_info": usage, "document_annotation": None}
        await self._reply(reply, results, strict)
        return outcome(results)

    async def _load(self, chunk: Chunk, reserve: Reserve) -> bytes:
        found = _UPLOAD_URL.fullmatch(chunk.url)
        if (file_id := found[1] if found else chunk.file_id) is None:
            return await attachments.load(chunk.url, "document", self._service.config, reserve)
        data = self._service.uploads.get(file_id).data
        reserve(len(data))  # this request keeps it, even if it is deleted
        return data


def _counted_from_one(pages: list[int] | str | None) -> str | None:
    if not pages:
        return None
    text = pages if isinstance(pages, str) else ",".join(map(str, pages))
    text = re.sub(r"[0-9]{1,18}", lambda number: str(int(number[0]) + 1), text)
    try:
        parse_pages(text)
    except UsageError:
        message = "pages must be numbers from 0 and rising ranges, such as 0,2-4"
        raise ApiError(400, "invalid_value", message, param="pages") from None
    return text
