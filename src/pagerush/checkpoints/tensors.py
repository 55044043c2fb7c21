"""Reads a checkpoint's tensors strictly, by their original names, in any of its formats."""

import copy
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.affine import BITS, GROUPS, Affine, Stored, as_weights
from pagerush.backends.base import Floats, Weights, to_float32
from pagerush.checkpoints.container import FLOATS, Container, Entry
from pagerush.checkpoints.files import read_json, weight_files
from pagerush.checkpoints.formats import LANGUAGE, CheckpointFormat, is_mlx, mtp_prefix
from pagerush.errors import ModelError


class Tensors:
    """A missing, misshapen or leftover tensor is an error that names it. `int8` prefers a file of int8 experts."""

    def __init__(
        self,
        folder: Path,
        format: CheckpointFormat | None = None,
        int8: bool = False,
        files: Sequence[Path] | None = None,
    ) -> None:
        self.folder = folder
        self.files = files or weight_files(folder, int8)
        self._container = Container(self.files)
        self._prefix = ""
        self._unread = dict(self._container.entries)
        self._mlx = format if is_mlx(list(self._unread)) else None
        self.one_added = self._mlx is not None  # to the norms that multiply by 1 + weight
        self.has_int8_experts = any(name.endswith(".weight_scales") for name in self._unread)
        if any(name.endswith(".scales") for name in self._unread):
            self._check_mode()

    def _check_mode(self) -> None:
        settings = read_json(self.folder / "config.json").get("quantization")
        for each in [settings, *settings.values()] if isinstance(settings, dict) else ():
            if isinstance(each, dict) and (mode := each.get("mode", "affine")) != "affine":
                raise ModelError(f"{self.folder}: it is quantised as {mode}; use an affine conversion or the original")

    def split_mtp_head(self) -> "Tensors | None":
        """Takes out an MTP head's tensors, which are then known by their names less their common prefix."""
        if (prefix := mtp_prefix(self._unread)) is None:
            return None
        head = copy.copy(self)
        head._unread = {name: self._unread.pop(name) for name in list(self._unread) if name.startswith(prefix)}
        # MLX's drafter folders have no prefix. Decided per file, as a head may come from another conversion.
        head._prefix, head._mlx, head.one_added = prefix, None, not prefix or prefix.startswith(LANGUAGE)
        return head

    def fresh(self) -> "Tensors":
        """The tensors that are still unread, to be read without using them up."""
        other = copy.copy(self)
        other._unread = dict(self._unread)
        return other

    def __contains__(self, name: str) -> bool:
        return self._stored_name(name) in self._unread

    def stored(self, name: str, *shape: int) -> Stored:
        """A tensor as the file holds it, quantised or not."""
        return self._read(self._stored_name(name), shape)

    def weights(self, name: str, *shape: int) -> Weights:
        return as_weights(self.stored(name, *shape))

    def floats(self, name: str, *shape: int) -> Floats:
        return to_float32(self.weights(name, *shape))

    def kernel(self, name: str, outputs: int, inputs: int, *sides: int) -> Weights:
        """A convolution's weights as [outputs, *sides, inputs], which is how MLX stores them."""
        if self._mlx:
            return self.weights(name, outputs, *sides, inputs)
        kernel: Weights = np.moveaxis(self.weights(name, outputs, inputs, *sides), 1, -1).copy()
        return kernel

    def experts(self, block: str, part: str, count: int, outputs: int, inputs: int) -> Iterator[Stored]:
        """One matrix of each routed expert. MLX stacks them."""
        if not self._mlx:
            return (self.stored(f"{block}.experts.{i}.{part}.weight", outputs, inputs) for i in range(count))
        stacked = self.stored(f"{block}.switch_mlp.{part}.weight", count, outputs, inputs)
        return (stacked[i] for i in range(count))

    def skip(self, name: str) -> None:
        """Passes over a tensor that the model never uses, and that some conversions leave out."""
        self._unread.pop(self._stored_name(name), None)

    def release(self, name: str | None = None) -> None:
        """Gives back the memory of one tensor, or of all. Arrays stay valid, and are read again on use."""
        (self._container.entries[self._stored_name(name)] if name else self._container).release()

    def finish(self) -> None:
        if self._unread:
            raise self._error(f"tensor {min(self._unread)} has no place in this model")
        self.release()

    def _stored_name(self, name: str) -> str:
        return self._mlx.mlx_name(name) if self._mlx else self._prefix + name.lstrip(".")

    def _read(self, name: str, shape: Sequence[int]) -> Stored:
        module = name.removesuffix(".weight")
        if module != name and f"{module}.scales" in self._unread:
            return self._affine(module, shape)
        if f"{name}_scales" in self._unread:
            return self._symmetric(name, shape)
        if module != name and (kind := self._entry(name).type) in ("U32", "I8"):
            raise self._error(f"tensor {f'{module}.scales' if kind == 'U32' else f'{name}_scales'} is missing")
        return self._floats(name, shape)

    def _affine(self, module: str, shape: Sequence[int]) -> Affine:
        *outer, inputs = shape
        group = self._group(f"{module}.scales", inputs)
        words = self._entry(f"{module}.weight").shape[-1:]
        bits = next((bits for bits in BITS if words == (inputs * bits // 32,)), None)
        if bits is None:
            raise self._error(f"tensor {module}.weight does not hold {inputs} weights a row at 2 to 8 bits")
        qvalues = self._take(f"{module}.weight", ["U32"], (*outer, *words)).view(np.uint8)
        scales, biases = (self._floats(f"{module}.{part}", (*outer, inputs // group)) for part in ("scales", "biases"))
        return Affine(qvalues, scales, biases, bits, group)

    def _symmetric(self, name: str, shape: Sequence[int]) -> Affine:
        *outer, inputs = shape
        group = self._group(f"{name}_scales", inputs)
        scales = to_float32(self._floats(f"{name}_scales", (*outer, inputs // group)))
        return Affine(self._take(name, ["I8"], shape).view(np.uint8) ^ np.uint8(0x80), scales, scales * -128, 8, group)

    def _group(self, scales: str, inputs: int) -> int:
        shape = self._entry(scales).shape
        for group in GROUPS:
            if inputs % group == 0 and shape[-1:] == (inputs // group,):
                return group
        raise self._error(
            f"tensor {scales} has shape {list(shape)}, which is not {inputs} inputs in groups of {GROUPS}"
        )

    def _floats(self, name: str, shape: Sequence[int]) -> Weights:
        values = self._take(name, FLOATS, shape)
        return values.astype(np.float32) if values.dtype == np.float16 else values

    def _take(self, name: str, types: Collection[str], shape: Sequence[int]) -> NDArray[Any]:
        entry = self._entry(name)
        if entry.type not in types:
            raise self._error(f"tensor {name} has type {entry.type}, not {' or '.join(types)}")
        if entry.shape != tuple(shape):
            raise self._error(f"tensor {name} has shape {list(entry.shape)}, not {list(shape)}")
        return self._unread.pop(name).values()

    def _entry(self, name: str) -> Entry:
        if name not in self._unread:
            raise self._error(f"tensor {name} is missing")
        return self._unread[name]

    def _error(self, cause: str) -> ModelError:
        return ModelError(f"{self.folder}: {cause}; use an unmodified checkpoint of a supported model")
