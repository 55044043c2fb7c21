"""Writes a quantised copy of a checkpoint, one tensor at a time."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.affine import BITS, GROUPS
from pagerush.backends.base import Weights, to_float32
from pagerush.backends.cpu.quantizing import Quantizer
from pagerush.checkpoints.container import FLOATS, Container, Entry, Header, write_tensors
from pagerush.checkpoints.files import (
    HEAD,
    HEAD_FOLDER,
    INT8_EXPERTS,
    SINGLE,
    head_file,
    new_folder,
    read_json,
    side_files,
    weight_files,
    write_json,
)
from pagerush.checkpoints.formats import EXPERT, LANGUAGE, CheckpointFormat, is_mlx, mtp_prefix
from pagerush.checkpoints.prompts import record_prompt
from pagerush.errors import ModelError, UsageError

_DEFAULT_GROUPS = {"mlx": 64, "int8-experts": 128}
_ROUTER = ".mlp.gate.weight"


@dataclass(frozen=True)
class Recipe:
    bits: int
    group_size: int | None = None
    layout: str = "mlx"

    def __post_init__(self) -> None:
        for option, value, allowed in [
            ("layout", self.layout, tuple(_DEFAULT_GROUPS)),
            ("bits", self.bits, BITS if self.layout == "mlx" else (8,)),
            ("group-size", GROUPS[0] if self.group_size is None else self.group_size, GROUPS),
        ]:
            if value not in allowed:
                raise UsageError(f"--{option} must be {' or '.join(map(str, allowed))} here, not {value}")

    @property
    def group(self) -> int:
        return self.group_size or _DEFAULT_GROUPS[self.layout]


class Sizes(NamedTuple):
    weights: int
    bytes: int
    quantised_weights: int
    quantised_bytes: int  # with their scales


class Item(NamedTuple):
    """Tensors that are made together, from so many weights."""

    headers: Sequence[Header]
    weights: int
    make: Callable[[], Iterable[NDArray[Any]]]


def quantize(folder: Path, fmt: CheckpointFormat, out: Path, recipe: Recipe) -> Sizes:
    source = Container(weight_files(folder))
    for name, entry in source.entries.items():
        if entry.type not in FLOATS:
            raise ModelError(f"{folder}: tensor {name} has type {entry.type}; start from the unquantised model")
    config = read_json(folder / "config.json")
    head: list[Item] = []
    if recipe.layout == "mlx":
        if prefix := mtp_prefix(source.entries):
            head = [copied(name, source.entries.pop(name)) for name in list(source.entries) if name.startswith(prefix)]
        items, file, metadata = list(_for_mlx(source, fmt, recipe)), SINGLE, {"format": "mlx"}
        settings = {"group_size": recipe.group, "bits": recipe.bits, "mode": "affine"}
        config |= {"quantization": settings, "quantization_config": settings}
    else:
        items, file = list(_for_int8_experts(source, recipe.group)), INT8_EXPERTS
        metadata = {"format": "pt", "scheme": "symmetric-int8-per-group-k", "group_size": str(recipe.group)}
    quantised = [item for item in items if len(item.headers) > 1]
    if not quantised:
        kind = "matrices" if recipe.layout == "mlx" else "routed experts, under their original names,"
        raise UsageError(
            f"{folder}: it has no {kind} that groups of {recipe.group} fit; try another --layout or --group-size"
        )

    own_head = head_file(folder)
    head = [] if own_head else head
    with new_folder(out) as made:
        for path in side_files(folder):
            shutil.copyfile(path, made / path.name)
        record_prompt(folder, fmt, made)
        if recipe.layout == "mlx":
            write_json(made / "config.json", config)
        write_items(made / file, items, source, metadata)
        if own_head:
            (made / HEAD_FOLDER).mkdir()
            shutil.copyfile(own_head, made / HEAD_FOLDER / HEAD)
        elif head:
            (made / HEAD_FOLDER).mkdir()
            write_items(made / HEAD_FOLDER / HEAD, head, source, {"format": "pt"})
    return Sizes(*_totals(items + head), *_totals(quantised))


def write_items(path: Path, items: Sequence[Item], source: Container, metadata: dict[str, str]) -> None:
    def arrays() -> Iterator[NDArray[Any]]:
        for item in items:
            yield from item.make()
            source.release()

    write_tensors(path, [header for item in items for header in item.headers], arrays(), metadata)


def copied(name: str, entry: Entry, to_mlx: bool = False) -> Item:
    """`to_mlx` moves a convolution's inputs to the last axis."""
    axes = list(range(len(entry.shape)))
    if to_mlx and len(axes) > 2 and name.endswith(".weight"):
        axes.append(axes.pop(1))
    header = Header(name, entry.type, tuple(entry.shape[axis] for axis in axes))
    return Item([header], math.prod(entry.shape), lambda: [entry.values().transpose(axes)])


def _totals(items: Sequence[Item]) -> tuple[int, int]:
    return sum(item.weights for item in items), sum(header.size for item in items for header in item.headers)


def _weights(name: str, entry: Entry) -> Weights:
    values: NDArray[Any] = entry.values().astype(np.float32) if entry.type == "F16" else entry.values()
    if (values & 0x7F80 == 0x7F80).any() if entry.type == "BF16" else not np.isfinite(values).all():
        raise ModelError(f"tensor {name} holds values that are not finite; download the model again")
    return values


def _for_mlx(source: Container, fmt: CheckpointFormat, recipe: Recipe) -> Iterator[Item]:
    original = not is_mlx(list(source.entries))
    entries = {fmt.mlx_name(name) if original else name: entry for name, entry in source.entries.items()}
    if fmt.mlx_lm_head and fmt.mlx_lm_head[0] in entries:
        entries.setdefault(fmt.mlx_lm_head[1], entries[fmt.mlx_lm_head[0]])
    quantizer = Quantizer(recipe.bits, recipe.group)
    stacks: dict[str, dict[int, Entry]] = defaultdict(dict)
    for name, entry in entries.items():
        is_matrix = len(entry.shape) == 2 or ".switch_mlp." in name
        if expert := EXPERT.fullmatch(name):
            stacks[f"{expert[1]}.switch_mlp.{expert[3]}.weight"][int(expert[2])] = entry
        elif name.startswith(LANGUAGE) and name.endswith(".weight") and is_matrix and not name.endswith(_ROUTER):
            yield _affine(name, [entry], entry.shape, quantizer)
        elif original and name.startswith(LANGUAGE) and name.endswith(fmt.mlx_adds_one):
            yield Item([Header(name, "F32", entry.shape)], entry.shape[0], partial(_plus_one, name, entry))
        else:
            yield copied(name, entry, original)
    for name, members in stacks.items():
        if set(members) != set(range(len(members))) or len({(e.shape, e.type) for e in members.values()}) > 1:
            raise ModelError(f"the experts of {name} are incomplete or differ in shape; download the model again")
        yield _affine(name, [members[i] for i in range(len(members))], (len(members), *members[0].shape), quantizer)


def _plus_one(name: str, entry: Entry) -> list[NDArray[Any]]:
    """In float32, as the sum would lose the weight's low bits in bfloat16."""
    return [to_float32(_weights(name, entry)) + 1]


def _affine(name: str, parts: Sequence[Entry], shape: tuple[int, ...], quantizer: Quantizer) -> Item:
    """Like MLX, this leaves a matrix as it is if its rows are not whole groups."""
    (*outer, inputs), kind, module = shape, parts[0].type, name.removesuffix(".weight")
    if inputs % quantizer.group:
        header = Header(name, kind, shape)
        return Item([header], math.prod(shape), lambda: [np.stack([part.values() for part in parts]).reshape(shape)])

    def make() -> Iterator[NDArray[Any]]:
        made = [quantizer(_weights(name, part)) for part in parts]
        yield np.stack([each.qvalues for each in made]).reshape(*outer, -1).view(np.uint32)
        yield np.stack([each.scales for each in made]).reshape(*outer, -1)
        yield np.stack([each.biases for each in made]).reshape(*outer, -1)

    lines = "BF16" if kind == "BF16" else "F32", (*outer, inputs // quantizer.group)
    words = Header(name, "U32", (*outer, inputs * quantizer.bits // 32))
    return Item([words, Header(f"{module}.scales", *lines), Header(f"{module}.biases", *lines)], math.prod(shape), make)


def _for_int8_experts(source: Container, group: int) -> Iterator[Item]:
    for name, entry in source.entries.items():
        if EXPERT.fullmatch(name) and entry.shape[1] % group == 0:
            scales = Header(f"{name}_scales", "F32", (entry.shape[0], entry.shape[1] // group))
            headers = [Header(name, "I8", entry.shape), scales]
            yield Item(headers, math.prod(entry.shape), partial(_symmetric, name, entry, group))
        else:
            yield copied(name, entry)


def _symmetric(name: str, entry: Entry, group: int) -> list[NDArray[Any]]:
    groups = to_float32(_weights(name, entry)).reshape(entry.shape[0], -1, group)
    scales = np.maximum(np.abs(groups).max(axis=2) / np.float32(127), np.finfo(np.float32).tiny)
    return [np.rint(groups / scales[..., None]).astype(np.int8).reshape(entry.shape), scales]
