"""The packed weights' cache changes how a model loads, and never what it says."""

import json
import os
import shutil
import time

import numpy as np
import pytest

from pagerush.backends.base import Precision
from pagerush.backends.cpu import CpuBackend, _native, packed_cache
from pagerush.engine import Engine
from pagerush.models import load_model
from support.tiny import ask, noise, write_checkpoint


class Counting(CpuBackend):
    packed = mapped = 0

    def _pack(self, *arguments):
        matrix = super()._pack(*arguments)
        self.packed += arguments[-1] is None
        self.mapped += arguments[-1] is not None
        return matrix


def read(folder, weights="auto", target=None):
    """What the model says, and how many matrices were packed and mapped."""
    model = load_model(str(folder), backend := Counting(1, target), weights=weights)
    done = Engine(model).generate(ask(model, noise(40, 50), "Read.", max_tokens=6, scored=True))
    return (done.tokens, done.scores), backend.packed, backend.mapped


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PAGERUSH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(packed_cache, "LEAST_CHECKPOINT_BYTES", 0)
    return tmp_path / "cache"


@pytest.mark.parametrize("weights", ["auto", "bf16", "int4"])
@pytest.mark.parametrize("checkpoint", ["tiny_checkpoint", "tiny_unlimited"])
def test_a_second_load_packs_nothing_and_says_the_same(request, checkpoint, weights):
    folder = request.getfixturevalue(checkpoint)
    reply, packed, mapped = read(folder, weights)
    assert packed > 10 and not mapped
    assert read(folder, weights) == (reply, 0, packed)


def test_each_target_and_setting_keeps_its_own_file(tiny_checkpoint, cache):
    kinds = [(weights, target) for weights in ("auto", "bf16") for target in _native.targets()]
    first = [read(tiny_checkpoint, *kind) for kind in kinds]
    assert len(list(cache.iterdir())) == len(kinds)
    assert [read(tiny_checkpoint, *kind) for kind in kinds] == [(reply, 0, packed) for reply, packed, _ in first]


def test_a_checkpoint_that_is_replaced_is_packed_again_in_the_same_file(tmp_path, cache):
    folder, other = write_checkpoint(tmp_path / "model"), write_checkpoint(tmp_path / "other", seed=1)
    before, packed, _ = read(folder)
    shutil.copyfile(other / "model.safetensors", folder / "model.safetensors")
    after = read(folder)
    assert len(list(cache.iterdir())) == 1
    assert after == (read(other)[0], packed, 0) and after[0] != before


def test_other_kernels_do_not_use_the_file(tiny_checkpoint, tmp_path, monkeypatch):
    first = read(tiny_checkpoint)
    (tmp_path / "kernels").write_bytes(b"another build")
    monkeypatch.setattr(_native, "__file__", str(tmp_path / "kernels"))
    assert read(tiny_checkpoint) == first


def test_matrices_that_are_loaded_in_another_order_are_not_mixed_up(tiny_checkpoint):
    ops, x = CpuBackend(1), np.ones((1, 64), np.float32)
    for values in ([1, 2], [2, 1]):
        with ops.packing([tiny_checkpoint / "model.safetensors"], "auto"):
            matrices = [ops.matrix([np.full((8, 64), value, np.float32)], Precision.EXACT) for value in values]
        assert [ops.linear(x, matrix)[0, 0] for matrix in matrices] == [64 * value for value in values]


def with_index(data, change):
    length = int.from_bytes(data[-8:], "little")
    index = json.loads(data[-8 - length : -8])
    text = json.dumps(index | {"matrices": change(index["matrices"])}).encode()
    return data[: -8 - length] + text + len(text).to_bytes(8, "little")


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "a flipped bit": lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:],
    "a hole": lambda data: data[:8192] + bytes(4096) + data[12288:],
    "swapped blocks": lambda data: data[4096:8192] + data[:4096] + data[8192:],
    "noise": lambda data: np.random.default_rng(0).bytes(len(data)),
    "a short index": lambda data: with_index(data, lambda entries: entries[:3]),
    "wrong places": lambda data: with_index(data, lambda entries: [[a, b + 8, c, d] for a, b, c, d in entries]),
    "wrong sizes": lambda data: with_index(data, lambda entries: [[a, b, 0, 0] for a, b, _, _ in entries]),
    "huge sizes": lambda data: with_index(data, lambda entries: [[a, b, 10**30, d] for a, b, _, d in entries]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_changes_nothing_and_is_mended(tiny_checkpoint, cache, damage):
    reply, count, _ = read(tiny_checkpoint)
    [file] = cache.iterdir()
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    again, packed, _ = read(tiny_checkpoint)
    assert again == reply and packed
    assert read(tiny_checkpoint) == (reply, 0, count)


@pytest.mark.parametrize("call", ["replace", "mkdir"])
def test_a_folder_that_cannot_be_written_is_harmless(tiny_checkpoint, cache, monkeypatch, call):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, call, refuse)
    assert read(tiny_checkpoint) == read(tiny_checkpoint)
    assert not list(cache.glob("*"))


def test_a_read_only_file_is_used(tiny_checkpoint, monkeypatch):
    reply, count, _ = read(tiny_checkpoint)
    monkeypatch.setattr(os, "utime", lambda _: open("/", "w"))  # noqa: SIM115
    assert read(tiny_checkpoint) == (reply, 0, count)


def test_it_never_fills_a_disk(tiny_checkpoint, cache, monkeypatch):
    usage = shutil.disk_usage(tiny_checkpoint)._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    read(tiny_checkpoint)
    assert not list(cache.iterdir())


def test_it_can_be_turned_off(tiny_checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("PAGERUSH_CACHE", "off")
    monkeypatch.chdir(tmp_path)
    assert read(tiny_checkpoint) == read(tiny_checkpoint)
    assert not list(tmp_path.iterdir())


def test_only_its_own_unused_files_are_removed(tiny_checkpoint, cache):
    cache.mkdir()
    gone = {"a" * 32 + ".packed": 31, "a" * 32 + ".01.partial": 1}
    kept = {"b" * 32 + ".packed": 29, "b" * 32 + ".01.partial": 0, "luggage.packed": 99}
    for name, days in (gone | kept).items():
        (cache / name).touch()
        os.utime(cache / name, (time.time() - days * 86400,) * 2)
    read(tiny_checkpoint)
    assert {name for name in gone | kept if (cache / name).exists()} == set(kept)
