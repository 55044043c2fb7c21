"""The routes."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from pagerush import __version__
from pagerush.server.chat import ChatExchange
from pagerush.server.errors import ApiError, AsciiJSONResponse, as_api_error
from pagerush.server.guard import Guard
from pagerush.server.schema import ChatRequest
from pagerush.server.service import Service

_SCHEMAS = "#/components/schemas/"
_CHAT_OPERATION = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": {"$ref": f"{_SCHEMAS}ChatRequest"}}}},
    "responses": {
        "200": {"description": "A chat completion, or its chunks.", "content": {"text/event-stream": {}}},
        "default": {"description": "An error, in OpenAI's shape.", "content": {"application/json": {}}},
    },
}


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service.dispatcher.worker.start()
        try:
            yield
        finally:
            service.dispatcher.close()

    # The interactive documentation pages are off because they load scripts from a CDN.
    app = FastAPI(title="pagerush", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    routes = _routes(service)
    app.include_router(routes, prefix="/v1")
    app.include_router(routes, include_in_schema=False)
    app.add_middleware(Guard, config=service.config, metrics=service.metrics)
    for kind in (ApiError, HTTPException, Exception):
        app.add_exception_handler(kind, _error_response)

    # FastAPI does not see the chat body, which is read under limits of our own.
    body = ChatRequest.model_json_schema(ref_template=_SCHEMAS + "{model}")
    app.openapi().setdefault("components", {}).setdefault("schemas", {}).update(body.pop("$defs"), ChatRequest=body)
    return app


def _routes(service: Service) -> APIRouter:
    routes = APIRouter(default_response_class=AsciiJSONResponse)
    card = {
        "id": service.config.model_name,
        "object": "model",
        "created": int(time.time()),
        "owned_by": "pagerush",
        "max_model_len": service.model.context,
    }

    @routes.post("/chat/completions", openapi_extra=_CHAT_OPERATION)
    async def chat_completions() -> Response:
        return ChatExchange(service)

    @routes.get("/models")
    async def models() -> dict[str, Any]:
        aliases = (alias for alias, name in service.model.aliases.items() if name == card["id"])
        return {"object": "list", "data": [card, *(card | {"id": alias} for alias in aliases)]}

    @routes.get("/models/{name:path}")
    async def model(name: str) -> dict[str, Any]:
        return card

    @routes.get("/health")
    async def health() -> dict[str, str]:
        service.dispatcher.check_alive()
        return {"status": "ok"}

    @routes.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return routes


async def _error_response(request: Request, error: Exception) -> Response:
    return as_api_error(error).response()
