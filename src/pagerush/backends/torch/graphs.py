"""Records a step once for each size, and replays it: a small decoder runs faster than Python can launch it.

A recording reads its rows and its plan from buffers of its own. The plan names the caches and the positions, so
one recording serves decoding, verifying and short prefills, for any sequences.
"""

import gc
import logging
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from pagerush.backends.base import Floats, Span
from pagerush.backends.torch.device import first_line, is_out_of_memory
from pagerush.backends.torch.kernels.plan import Batch
from pagerush.backends.torch.kv_cache import CacheLayout, check_spans

# The matmul takes 16 rows at a time anyway. Beyond the last size, launching is a small part of a step.
SIZES = (4, 16, 32, 64, 128, 256)

Layers: TypeAlias = Callable[[Tensor, Batch], Tensor]
# Records a function's launches without running them. Returns what replays them, and the tensor that they fill.
Capture: TypeAlias = Callable[[Callable[[], Tensor]], tuple[Callable[[], None], Tensor]]

_capturing = threading.Lock()  # torch allows one capture at a time in a process


def capture_cuda(run: Callable[[], Tensor]) -> tuple[Callable[[], None], Tensor]:
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
    with _capturing:
        # Collecting an old graph would end this capture.
        collecting = gc.isenabled()
        gc.disable()
        try:
            # The first context restores the stream, which the second does not if its capture fails.
            # "thread_local" lets other threads go on using the GPU.
            with torch.cuda.stream(stream), torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                output = run()
        finally:
            if collecting:
                gc.enable()
    return graph.replay, output


@dataclass(frozen=True)
class _Recording:
    x: Tensor
    batch: Batch
    replay: Callable[[], None]
    output: Tensor


class Graphs:
    def __init__(self, capture: Capture = capture_cuda) -> None:
        self._capture: Capture | None = capture
        # A recording holds the addresses of its model's weights, so it lasts exactly as long as the model.
        self._recordings: WeakKeyDictionary[object, dict[Hashable, _Recording]] = WeakKeyDictionary()
        self._buffers = threading.Lock()  # engines on two threads may share a model, and so its recordings

    def replay(self, layers: Layers, x: Tensor, spans: Sequence[Span], angles: Floats) -> Tensor | None:
        """The step's result, or None if it has to be launched in the ordinary way."""
        rows, width = x.shape
        size = next((size for size in SIZES if size >= rows), None)
        if size is None:
            return None
        layout = check_spans(spans, angles)
        key = (getattr(layers, "__func__", None), layout, size, width)
        with self._buffers:
            recordings = self._recordings.setdefault(getattr(layers, "__self__", layers), {})
            if (recording := recordings.get(key) or self._record(layers, layout, x, size)) is None:
                return None
            recordings[key] = recording
            recording.x[:rows] = x
            # Padding reaches no other row and no cache. As zeros, all of it goes to the same experts.
            recording.x[rows:] = 0
            recording.batch.fill(spans, angles)
            recording.replay()
            return recording.output[:rows].clone()  # the next replay overwrites it

    def _record(self, layers: Layers, layout: CacheLayout, like: Tensor, size: int) -> _Recording | None:
        if self._capture is None:
            return None
        x, batch = like.new_zeros((size, like.shape[1])), Batch.padding(layout, size, like.device)
        layers(x, batch)  # compiles and loads the kernels, which a capture must not do
        try:
            return _Recording(x, batch, *self._capture(lambda: layers(x, batch)))
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise
            logging.getLogger(__name__).warning("decoding will be slower, without graphs (%s)", first_line(error))
            self._capture = None
            return None
