"""From the bytes on the wire to a valid request."""

import asyncio
from collections.abc import Mapping
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive

from pagerush.server.admission import Reserve
from pagerush.server.errors import ApiError
from pagerush.server.schema import Body

B = TypeVar("B", bound=Body)

# Parsed, "[]," takes twenty times its size, and holds up every other request meanwhile.
_MAX_SEPARATORS = 200_000


async def read_body(receive: Receive, reserve: Reserve, pause_seconds: float) -> bytes:
    chunks = []
    while True:
        try:
            async with asyncio.timeout(pause_seconds):
                message = await receive()
        except TimeoutError:
            problem = f"no more of the body came for {pause_seconds:g} s; send the request again"
            raise ApiError(408, "request_timeout", problem, headers={"Connection": "close"}) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        reserve(len(chunks[-1]))
        if not message.get("more_body"):
            return b"".join(chunks)


def parse_body(data: bytes, kind: type[B]) -> B:
    """The body is JSON whatever its Content-Type says, since curl calls it a form by default."""
    if sum(map(data.count, (b",", b"[", b"{"))) > _MAX_SEPARATORS:
        message = f"the body has more than {_MAX_SEPARATORS:,} commas and brackets; send files as base64"
        raise ApiError(413, "request_too_large", message)
    try:
        # Unlike the standard library, this parser refuses lone surrogates and bounds nesting.
        content = from_json(data, allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        raise ApiError(400, "invalid_json", f"the body is not valid JSON: {error}") from None
    if not isinstance(content, dict):
        raise ApiError(400, "invalid_json", "the body must be a JSON object")
    return validated(content, kind)


def validated(content: Mapping[str, object], kind: type[B]) -> B:
    try:
        request = kind.model_validate(content)
    except ValidationError as error:
        first = error.errors(include_url=False, include_context=False, include_input=False)[0]
        param = _path(first["loc"])
        raise ApiError(400, "invalid_value", f"{param}: {first['msg']:.200}", param=param) from None
    if option := request.unsupported():
        raise ApiError(400, "unsupported_parameter", f"{option} is not supported; leave it out", param=option)
    return request


def _path(location: tuple[int | str, ...]) -> str:
    """Such as messages[0].content[1].text. In a union, pydantic also names the type, which is no field."""
    if location[:1] == ("messages",):
        location = location[:4] + location[5:]
    elif location[:1] in (("pages",), ("document",)):
        location = location[: 1 + (location[0] == "document")]
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).removeprefix(".")
