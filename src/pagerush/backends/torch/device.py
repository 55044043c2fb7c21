"""A device, the settings under which operations run on it, and copying to and from it."""

import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pagerush.backends.base import Indices, Weights, to_float32
from pagerush.backends.devices import DeviceMemoryError

# Only torch's GPU allocator has an exception type for it. The others are recognised by their messages.
_OUT_OF_MEMORY = re.compile("out of memory|ALLOC_FAILED|can't allocate memory|not enough memory")


@dataclass(frozen=True)
class Device:
    place: torch.device
    name: str
    # The operands of matmuls that need not be exact: bfloat16 or float32. Activations overflow float16.
    operand: torch.dtype

    @contextmanager
    def working(self) -> Iterator[None]:
        """Surrounds every operation, because these settings belong to a thread and any thread may call.

        Triton launches on the current GPU, wherever its arguments are.
        """
        kind = self.place.type
        try:
            with (
                torch.inference_mode(),
                torch.cuda.device(self.place) if kind == "cuda" else nullcontext(),
                torch.autocast(kind, enabled=False) if torch.is_autocast_enabled(kind) else nullcontext(),
            ):
                yield
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            traceback.clear_frames(error.__traceback__)  # they hold tensors whose room a retry needs
            raise DeviceMemoryError.on(self.name) from error

    def floats(self, values: Weights) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(to_float32(values))).to(self.place)

    def weights(self, values: Weights) -> Tensor:
        """A copy in the checkpoint's own type."""
        if values.dtype != np.uint16:
            return self.floats(values)
        return torch.from_numpy(values.view(np.int16).copy()).view(torch.bfloat16).to(self.place)

    def indices(self, values: Indices, limit: int) -> Tensor:
        """Checked here, as a bad index on a GPU ends every later request of the process too."""
        indices = np.array(values, np.int64)
        if indices.size and not 0 <= indices.min() <= indices.max() < limit:
            raise IndexError(f"an index is outside 0 to {limit - 1}")
        return upload(indices, self.place)

    def free_bytes(self) -> int | None:
        """What the driver has left, and what torch's allocator holds unused."""
        if self.place.type != "cuda":
            return None
        unused = torch.cuda.memory_reserved(self.place) - torch.cuda.memory_allocated(self.place)
        return torch.cuda.mem_get_info(self.place)[0] + unused


def staged(values: NDArray[Any] | Tensor, place: torch.device) -> Tensor:
    """The values, ready for a non-blocking copy to `place`. From unpinned memory, the driver may wait for earlier work.

    torch does not reuse pinned memory until the copies from it are done.
    """
    tensor = values if isinstance(values, Tensor) else torch.from_numpy(np.ascontiguousarray(values))
    return tensor.pin_memory() if place.type == "cuda" else tensor


def upload(values: NDArray[Any] | Tensor, place: torch.device) -> Tensor:
    """Queues a copy to the device."""
    return staged(values, place).to(place, non_blocking=True)


def download(tensors: Sequence[Tensor]) -> Callable[[], list[Tensor]]:
    """Queues copies to the host. The function that it returns waits for them, and not for what is queued later."""
    copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
    done = torch.cuda.current_stream(tensors[0].device).record_event() if tensors[0].is_cuda else None

    def arrival() -> list[Tensor]:
        if done is not None:
            done.synchronize()
        return copies

    return arrival


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
