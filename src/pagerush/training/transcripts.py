"""The model's replies to the user's pages, with the states that a head learns from. Each page is stored as it ends."""

import hashlib
import logging
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import Array, Floats, to_float32
from pagerush.checkpoints.container import Container, Header, write_tensors
from pagerush.conversion import Converter
from pagerush.conversion.driver import Reading
from pagerush.conversion.rendering import Rendering
from pagerush.engine import Engine, Request, Sequence
from pagerush.errors import InputError, ModelError, OutputError
from pagerush.models import Prompt, find_model
from pagerush.models.loading import wanted_weights
from pagerush.options import Options
from pagerush.pages import Page, find_inputs
from pagerush.reading.page import read_page

FORMAT = 1  # part of a page's name, so that another format is transcribed afresh
_TYPES = {"tokens": "I32", "prompt": "I32", "states": "BF16", "embeddings": "BF16", "angles": "F32"}
_LEAST_TOKENS = 3  # a reply no longer than the default draft has nothing to predict
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Transcript:
    """One request. Row i is the state at token i, the embedding of token i + 1, and the rotation of position i."""

    document: str  # a digest of its file
    path: Path
    index: int  # among its page's requests
    reply: NDArray[np.int32]

    def load(self) -> dict[str, NDArray[Any]]:
        entries = Container([self.path]).entries
        arrays = {name: entries[f"{self.index}.{name}"].values() for name in _TYPES}
        return {
            name: to_float32(values) if _TYPES[name] != "I32" else np.array(values) for name, values in arrays.items()
        }


def transcribe(
    converter: Converter, inputs: Collection[Path], options: Options, folder: Path
) -> tuple[list[Transcript], int]:
    """Returns the transcripts, and how many files and pages could not be read. Stored pages are not read again."""
    settings, family = converter.settings, converter.family()
    mode = family.check_mode(options.mode) or family.modes[0]
    checkpoint = find_model(settings.model, settings.revision, wanted_weights(settings.weights))[1].resolve()
    stamps = sorted(
        (path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in checkpoint.glob("*.safetensors")
    )
    dpi = options.dpi or family.dpi
    model = (str(checkpoint), stamps, settings.weights, settings.ngram_size)
    how = repr((FORMAT, *model, mode, dpi, options.prompt, options.max_tokens))
    transcripts, problems, seen, rendering = [], 0, set(), Rendering(options.resolved(True))
    for found in find_inputs(inputs, exclude=folder.parent):
        try:
            with rendering.open(found.path) as source:
                document = source.digest()
                numbers = [] if document in seen else options.selection().numbers(source.page_count)
                seen.add(document)
                for number in numbers:
                    name = hashlib.sha256(f"{document} {number} {how}".encode()).hexdigest()[:32]
                    path = folder / f"{name}.safetensors"
                    try:
                        if (stored := _stored(path, document)) is None:
                            _store(path, list(_read(converter, rendering.page(source, number, dpi)[0], options, mode)))
                            stored = _stored(path, document) or []
                            _log.info("%s, page %d: %d tokens", source.name, number, sum(len(t.reply) for t in stored))
                        transcripts += stored
                    except InputError as error:
                        _log.error("pagerush: %s", error)
                        problems += 1
        except InputError as error:
            _log.error("pagerush: %s", error)
            problems += 1
    return transcripts, problems


class _Recorder:
    """Stands between a page's reading and the engine, and keeps what an MTP head would see of each request."""

    def __init__(self, engine: Engine) -> None:
        self.model, self._engine = engine.model, engine
        self.requests: list[tuple[Prompt, Sequence, list[list[Floats]]]] = []

    def submit(self, request: Request) -> Sequence:
        rows: list[list[Floats]] = []

        def follow(start: int, count: int, states: Array, embeddings: Array) -> None:
            rows.append([np.array(self.model.backend.to_numpy(x)) for x in (states, embeddings)])

        self.requests.append((request.prompt, sequence := self._engine.submit(replace(request, follower=follow)), rows))
        return sequence


def _read(converter: Converter, page: Page, options: Options, mode: str) -> Iterator[dict[str, NDArray[Any]]]:
    """Leaves out the tries that the page did not keep, and replies that looped: they teach nothing worth learning."""
    recorder, detector = _Recorder(converter.load()), converter.detector if mode == "regions" else None
    reading = Reading(page, read_page(page, None, options, converter.family(), detector), converter.family())
    while not (result := reading.result):
        if not reading.sequences:
            reading.submit(recorder, options)
        elif reading.answered:
            reading.advance()
        else:
            converter.step()
    if result.error:
        raise ModelError(result.error)
    for prompt, sequence, rows in recorder.requests:
        done = sequence.completion if len(sequence.tokens) > _LEAST_TOKENS else None
        if done and done.text in result.raw and done.finish != "looped" and not done.loops_recovered:
            states, embeddings = (_to_bfloat16(np.vstack(parts)) for parts in zip(*rows, strict=True))
            yield {
                "tokens": np.array([*prompt.tokens, *done.tokens][: len(states) + 1], np.int32),
                "prompt": np.array([len(prompt.tokens)], np.int32),
                "states": states,
                "embeddings": embeddings,
                "angles": recorder.model.angles(prompt, 0, len(states)),
            }


def _to_bfloat16(values: Floats) -> NDArray[np.uint16]:
    return ((values.view(np.uint32) + 0x8000) >> 16).astype(np.uint16)


def _store(path: Path, replies: Collection[dict[str, NDArray[Any]]]) -> None:
    arrays = {f"{index}.{name}": values for index, reply in enumerate(replies) for name, values in reply.items()}
    headers = [Header(name, _TYPES[name.partition(".")[2]], values.shape) for name, values in arrays.items()]
    partial = path.with_suffix(".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_tensors(partial, headers, arrays.values(), {"format": str(FORMAT)})
        os.replace(partial, path)
    except OSError as error:
        raise OutputError(f"{path.parent}: {error.strerror}; free some space, or choose another --out") from None


def _stored(path: Path, document: str) -> list[Transcript] | None:
    try:
        entries = Container([path]).entries
    except ModelError:  # absent, or cut short
        return None
    replies = (
        entries[f"{i}.tokens"].values()[entries[f"{i}.prompt"].values()[0] :].copy()
        for i in range(len(entries) // len(_TYPES))
    )
    return [Transcript(document, path, index, reply) for index, reply in enumerate(replies)]
