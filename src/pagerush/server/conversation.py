"""A chat request in the engine's terms, with its files loaded but still compressed. This is what waits in line."""

from collections.abc import Sequence
from dataclasses import dataclass

from pagerush.engine import Request, Sampling, check_draft
from pagerush.engine.request import DRAFTS
from pagerush.models import Model, Prompt
from pagerush.server import attachments
from pagerush.server.admission import Reserve
from pagerush.server.config import ServerConfig
from pagerush.server.errors import ApiError
from pagerush.server.schema import ChatMessage, ChatRequest, FilePart, ImagePart, NgramGuard, TextPart

# Real text has about four characters to a token. Tokenising megabytes only to refuse them would take seconds.
_MAX_CHARACTERS_PER_TOKEN = 32


@dataclass(frozen=True)
class Attachment:
    name: str  # its place in the request
    data: bytes


@dataclass(frozen=True)
class Turn:
    role: str
    parts: Sequence[str | Attachment]


@dataclass(frozen=True)
class Conversation:
    turns: Sequence[Turn]
    template: Request  # everything but the prompt
    mode: str | None
    skips_blank: bool  # a blank page is answered with no text, since a model would invent some
    stream: bool
    stream_usage: bool

    @property
    def attachments(self) -> list[Attachment]:
        return [part for turn in self.turns for part in turn.parts if isinstance(part, Attachment)]


async def read_conversation(body: ChatRequest, model: Model, config: ServerConfig, reserve: Reserve) -> Conversation:
    template = _template(body, config.draft)
    check_draft(model, template.draft)
    parts = [part for message in body.messages for part in message.content or ()]
    _check_amounts(parts, model, config.limits.max_images)
    turns = [
        await _turn(message, f"messages[{index}]", model, config, reserve)
        for index, message in enumerate(body.messages)
    ]
    asked = "".join(part for part in turns[-1].parts if isinstance(part, str)).replace("<image>", "").strip()
    return Conversation(
        turns,
        template,
        _mode(body, model, config),
        skips_blank=asked == model.page_prompt or any(isinstance(part, FilePart) for part in parts),
        stream=bool(body.stream),
        stream_usage=bool(body.stream_options and body.stream_options.include_usage),
    )


def _mode(body: ChatRequest, model: Model, config: ServerConfig) -> str | None:
    if reason := model.refusal(body.model or ""):
        raise ApiError(400, "invalid_value", reason, param="model")
    if body.images_config and body.images_config.image_mode and "page" not in model.modes:
        return model.check_mode(body.images_config.image_mode)
    return model.modes_by_name.get((body.model or "").rpartition("/")[2], config.mode)


def _template(body: ChatRequest, default_draft: str) -> Request:
    if body.top_logprobs and not body.logprobs:
        raise ApiError(400, "invalid_value", "top_logprobs needs logprobs to be true", param="top_logprobs")
    if body.draft and body.draft not in DRAFTS:
        raise ApiError(400, "invalid_value", f"draft must be one of {', '.join(DRAFTS)}", param="draft")
    guard = NgramGuard.model_validate(
        {
            name: value
            for given in (body.custom_params, body.vllm_xargs)
            for name, value in given or ()
            if value is not None
        }
    )
    sampling = Sampling(
        temperature=body.temperature or 0,
        top_p=1 if body.top_p is None else body.top_p,
        top_k=max(0, body.top_k or 0),
        seed=body.seed,
        repetition_penalty=body.repetition_penalty or 1,
        ngram_size=guard.ngram_size,
        ngram_window=guard.window_size,
    )
    return Request(
        Prompt(()),
        max_tokens=body.max_completion_tokens or body.max_tokens,
        sampling=sampling,
        stop=body.stop or (),
        draft=body.draft or default_draft,
        expected_text="".join(part.text for part in body.prediction.content) if body.prediction else "",
        skip_special_tokens=bool(body.skip_special_tokens),
        logprobs=(body.top_logprobs or 0) if body.logprobs else None,
    )


def _check_amounts(parts: Sequence[TextPart | ImagePart | FilePart], model: Model, max_images: int) -> None:
    characters = sum(len(part.text) for part in parts if isinstance(part, TextPart))
    files = sum(not isinstance(part, TextPart) for part in parts)
    if characters > model.context * _MAX_CHARACTERS_PER_TOKEN:
        problem = f"the prompt is {characters} characters and the model's context is {model.context} tokens; send less"
    elif files > max_images:
        problem = f"the request has {files} images and the limit is {max_images}; send fewer, or raise --max-images"
    elif files > 1 and any(isinstance(part, FilePart) for part in parts):
        problem = "a file cannot share a request with another file or image; send each by itself"
    else:
        return
    raise ApiError(400, "invalid_value", problem, param="messages")


async def _turn(message: ChatMessage, place: str, model: Model, config: ServerConfig, reserve: Reserve) -> Turn:
    parts: list[str | Attachment] = []
    for index, part in enumerate(message.content or ()):
        if isinstance(part, TextPart):
            parts.append(part.text)
        else:
            name = f"{place}.content[{index}]"
            url = part.image_url.url if isinstance(part, ImagePart) else part.file.file_data
            parts.append(Attachment(name, await attachments.load(url, name, config, reserve)))
    files = [part for part in parts if isinstance(part, Attachment)]
    if files and not any(part.strip() for part in parts if isinstance(part, str)):
        parts = [*files, model.default_prompt(len(files))]
    return Turn("system" if message.role == "developer" else message.role, parts)
