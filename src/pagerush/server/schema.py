"""The body of a chat request. It both validates requests and documents them in /openapi.json."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

SCHEMAS = "#/components/schemas/"

_Count = Annotated[int, Field(ge=0, lt=2**63)]
_Positive = Annotated[int, Field(ge=1, lt=2**63)]
_Stop = Annotated[str, Field(max_length=256)]
_Stops = Annotated[list[_Stop], Field(max_length=32)]


def _shorthand(expand: Callable[[str], object], forms: Any) -> BeforeValidator:
    """Lets a string stand for a longer form. A plain union would report each mistake once for every form."""
    return BeforeValidator(lambda value: expand(value) if isinstance(value, str) else value, forms)


def _as_parts(text: str) -> object:
    return [{"type": "text", "text": text}]


class _Fields(BaseModel):
    # Unknown fields are dropped unread. Among them is SGLang's `custom_logit_processor`, which is a pickle.
    model_config = ConfigDict(extra="ignore", allow_inf_nan=False)


class Body(_Fields):
    def unsupported(self) -> str | None:
        """The first option that would be answered wrongly if it were ignored."""
        return None


def operation(body: str, reply: str, streams: bool = False) -> dict[str, Any]:
    """The OpenAPI description of a route that reads its body itself."""
    return {
        "requestBody": {"required": True, "content": {"application/json": {"schema": {"$ref": SCHEMAS + body}}}},
        "responses": {
            "200": {"description": reply, "content": {"text/event-stream": {}} if streams else {}},
            "default": {"description": "An error, in OpenAI's shape.", "content": {"application/json": {}}},
        },
    }


def form_operation(file_field: str) -> dict[str, Any]:
    """Likewise, for a form with a file."""
    form = {
        "type": "object",
        "required": [file_field],
        "properties": {file_field: {"type": "string", "format": "binary"}},
    }
    return {"requestBody": {"content": {"multipart/form-data": {"schema": form}}}}


class TextPart(_Fields):
    type: Literal["text"]
    text: str


class ImageUrl(_Fields):
    url: str = Field(description="A base64 data URL; or an http, https or file URL, if the server allows those.")


class ImagePart(_Fields):
    type: Literal["image_url"]
    image_url: Annotated[ImageUrl, _shorthand(lambda url: {"url": url}, ImageUrl | str)]


class File(_Fields):
    file_data: str = Field(description="A PDF or an image, as base64 or as any URL that an image may have.")


class FilePart(_Fields):
    type: Literal["file"]
    file: File


_Parts = Annotated[
    list[Annotated[TextPart | ImagePart | FilePart, Field(discriminator="type")]], Field(max_length=1024)
]


class ChatMessage(_Fields):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[_Parts | None, _shorthand(_as_parts, _Parts | str | None)] = None


class Prediction(_Fields):
    content: Annotated[list[TextPart], _shorthand(_as_parts, list[TextPart] | str)]


class StreamOptions(_Fields):
    include_usage: bool | None = None


class NgramGuard(_Fields):
    ngram_size: _Count | None = None
    window_size: _Positive | None = None


class ImagesConfig(_Fields):
    image_mode: str | None = Field(None, description="As --mode.", examples=["gundam", "base"])


class ResponseFormat(_Fields):
    type: str = "text"


class ChatRequest(Body):
    messages: list[ChatMessage] = Field(min_length=1, max_length=1024)
    model: str | None = Field(None, description="Any name gets the one model that is loaded.")
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    max_tokens: _Positive | None = None
    max_completion_tokens: _Positive | None = None
    temperature: float | None = Field(None, ge=0, description="The default is greedy.")
    top_p: float | None = Field(None, ge=0, le=1)
    top_k: int | None = Field(None, ge=-1, lt=2**63, description="-1 and 0 are no limit.")
    seed: int | None = Field(None, ge=-(2**63), lt=2**64)
    repetition_penalty: float | None = Field(None, ge=0.01, le=100)
    stop: Annotated[_Stops | None, _shorthand(lambda stop: [stop], _Stops | _Stop | None)] = None
    logprobs: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=20)
    skip_special_tokens: bool | None = None
    prediction: Prediction | None = Field(None, description="Expected text. It changes the speed, never the reply.")
    draft: str | None = Field(None, description="As --draft.", examples=["auto", "none", "text"])
    images_config: ImagesConfig | None = None
    vllm_xargs: NgramGuard | None = None
    custom_params: NgramGuard | None = None

    # Accepted only with the value that changes nothing.
    n: int | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    logit_bias: dict[str, Any] | None = None
    tools: list[Any] | None = None  # the model calls none, which is its right unless the next field demands one
    tool_choice: Any = None
    functions: list[Any] | None = None
    function_call: Any = None
    response_format: ResponseFormat | None = None
    modalities: list[str] | None = None

    def unsupported(self) -> str | None:
        used = {
            "n": self.n not in (None, 1),
            "presence_penalty": self.presence_penalty,
            "frequency_penalty": self.frequency_penalty,
            "logit_bias": self.logit_bias,
            "tools": self.tools and _demands_a_call(self.tool_choice),
            "functions": self.functions and _demands_a_call(self.function_call),
            "response_format": self.response_format and self.response_format.type != "text",
            "modalities": set(self.modalities or ()) - {"text"},
        }
        return next((name for name, value in used.items() if value), None)


def _demands_a_call(choice: Any) -> bool:
    if isinstance(choice, dict) and isinstance(allowed := choice.get("allowed_tools"), dict):
        choice = allowed.get("mode")
    return choice not in (None, "auto", "none")
