from contextlib import ExitStack

import pytest

from pagerush.backends.cpu import CpuBackend
from pagerush.engine import Engine
from pagerush.models import load_model
from support.harness import Hold, in_thread
from support.tiny import script


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """Other people's clients would send loopback requests to a proxy named in the environment."""
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "*")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    """Where the viewer's key goes."""
    monkeypatch.setenv("PAGERUSH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def model(tiny_checkpoint):
    return load_model(str(tiny_checkpoint), CpuBackend(threads=1))


@pytest.fixture
def serve(model):
    """Starts a server for `model`, which is scripted if there is a `reply`. `submitted` is what the engine got."""

    def start(reply=None, batch=2, **config):
        engine = Engine(model if reply is None else script(model, reply), batch)
        client = stack.enter_context(in_thread(engine, **config))
        client.engine, client.submitted, submit = engine, [], engine.submit
        engine.submit = lambda request, listener: client.submitted.append(request) or submit(request, listener)
        if isinstance(reply, Hold):
            stack.callback(reply.release)
        return client

    with ExitStack() as stack:
        yield start


@pytest.fixture
def hold(model):
    return Hold(model, "Sphinx of black quartz, judge my vow.")


@pytest.fixture(scope="module")
def client(tiny_checkpoint):
    """A server for the tiny model's own random replies, with the default settings."""
    with in_thread(Engine(load_model(str(tiny_checkpoint), CpuBackend(threads=1)), 2)) as client:
        yield client
