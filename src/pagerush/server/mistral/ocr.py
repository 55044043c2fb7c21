"""One exchange on /ocr."""

import re
from contextlib import aclosing
from dataclasses import replace

from pagerush.conversion.events import Excerpt, Progress
from pagerush.errors import UsageError
from pagerush.pages import parse_pages
from pagerush.results import PageResult
from pagerush.server import attachments
from pagerush.server.admission import Reserve
from pagerush.server.body import parse_body
from pagerush.server.documents import outcome
from pagerush.server.errors import ApiError, AsciiJSONResponse, model_failure
from pagerush.server.exchange import Exchange
from pagerush.server.mistral.pages import PageWriter
from pagerush.server.mistral.schema import Chunk, OcrRequest
from pagerush.verify.review import refusal

# A proxy may have changed the host or the prefix, so an upload's URL is known by its end. It is never fetched.
_UPLOAD_URL = re.compile(r"https?://[^?#]{1,2000}/files/([0-9a-f-]{36})/content")


class OcrExchange(Exchange):
    file_param = "document"

    async def _answer(self, reserve: Reserve) -> str:
        service = self._service
        request = parse_body(await self._body(reserve), OcrRequest)
        data, writer = await self._load(request.document, reserve), PageWriter(request)
        results: list[PageResult] = []

        def present(event: Progress) -> dict[str, object] | None:
            if not isinstance(event, PageResult):
                return None
            results.append(event)
            return writer.page(event)

        wanted, figures = _counted_from_one(request.pages), bool(request.include_image_base64)
        options = service.config.options_for(request.read, request.ocr, request.languages)
        options = replace(options, pages=wanted, figures=figures)
        async with aclosing(service.documents.convert(Excerpt(data, "document"), options, present)) as events:
            pages = [page async for page in events if page]
        if all(result.status == "failed" for result in results):
            error = results[0].error or "every page failed"
            raise model_failure(error) if results[0].width else ApiError(400, "invalid_file", error, param="document")
        usage = {"pages_processed": len(pages), "doc_size_bytes": len(data)}
        reply = {"pages": pages, "model": service.config.model_name, "usage_info": usage, "document_annotation": None}
        status, marked = 200, {result.number: result.review for result in results if result.review}
        if request.strict and marked:  # the pages come too, so that their reading is not wasted
            refused = ApiError(422, "needs_review", refusal(marked), param="document")
            status, reply = refused.status, reply | refused.body()
        await self._respond(AsciiJSONResponse(reply, status))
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
