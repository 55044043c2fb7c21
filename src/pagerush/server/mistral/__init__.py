"""Mistral's OCR API: /ocr, and the routes for files."""

from typing import Any

from fastapi import APIRouter, Request, Response

from pagerush.server.errors import AsciiJSONResponse
from pagerush.server.mistral.files import UploadExchange, describe
from pagerush.server.mistral.ocr import OcrExchange
from pagerush.server.schema import form_operation, operation
from pagerush.server.service import Service


def mistral_routes(service: Service) -> APIRouter:
    routes, uploads = APIRouter(default_response_class=AsciiJSONResponse), service.uploads

    @routes.post("/ocr", openapi_extra=operation("OcrRequest", "The pages."))
    async def ocr() -> Response:
        return OcrExchange(service)

    @routes.post("/files", openapi_extra=form_operation("file"))
    async def upload() -> Response:
        return UploadExchange(service)

    @routes.get("/files/{file_id}")
    async def file(file_id: str) -> dict[str, Any]:
        return describe(uploads.get(file_id))

    @routes.get("/files/{file_id}/url")
    async def file_url(file_id: str, request: Request) -> dict[str, str]:
        return {"url": f"{request.base_url}v1/files/{uploads.get(file_id).id}/content"}

    @routes.get("/files/{file_id}/content", response_class=Response)
    async def file_content(file_id: str) -> Response:
        headers = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"}
        return Response(uploads.get(file_id).data, media_type="application/octet-stream", headers=headers)

    @routes.delete("/files/{file_id}")
    async def delete_file(file_id: str) -> dict[str, Any]:
        uploads.delete(file_id)
        return {"id": file_id, "object": "file", "deleted": True}

    return routes
