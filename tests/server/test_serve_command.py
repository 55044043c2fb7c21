"""Starting `pagerush serve`, and stopping it."""

import signal
import subprocess

import psutil
import pytest

from pagerush.errors import UsageError
from pagerush.server import Limits, ServerConfig
from pagerush.server.running import listen
from support.harness import PATIENCE, body, command, error_of, image, in_process, png, read_to, until
from support.systems import posix


@posix
def test_options_take_effect(tiny_checkpoint, tmp_path):
    log, flags = tmp_path / "log", ["--served-model-name=reader", "--ngram-size=1", "--max-images=1"]
    flags += ["--max-batch-size=3", "--trust-remote-code"]
    with in_process(tiny_checkpoint, log, *flags, PAGERUSH_API_KEY="s3cret") as client:
        sockets = psutil.Process(client.process.pid).net_connections()
        assert [found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
        error_of(client.send_chat(), 401)
        client.headers["Authorization"] = "Bearer s3cret"
        error_of(client.send_chat(image(png()), image(png())), 400)

        def distinct_tokens(**fields):
            reply = client.chat(max_tokens=100, logprobs=True, **fields)
            assert reply["model"] == "reader"
            return len({bytes(entry["bytes"]) for entry in reply["choices"][0]["logprobs"]["content"]})

        assert distinct_tokens(vllm_xargs={"ngram_size": 0}) < distinct_tokens() == 100
        client.process.send_signal(signal.SIGINT)
        assert client.process.wait(PATIENCE) == 0
    assert "batch size 3, caches take at most" in log.read_text()
    assert "s3cret" not in log.read_text()
    assert "Traceback" not in log.read_text()


@posix
def test_sigterm_lets_an_open_request_finish(tiny_checkpoint, tmp_path):
    log = tmp_path / "log"
    with (
        in_process(tiny_checkpoint, log, f"--shutdown-timeout={PATIENCE}") as client,
        client.begin(body(max_tokens=5), withhold=1) as connection,
    ):
        client.wait_for(pagerush_open_requests=1)
        client.process.terminate()
        until(lambda: "stopping; 1 open request" in log.read_text())
        connection.sendall(b"}")
        assert read_to(connection, b'"completion_tokens":5').startswith(b"HTTP/1.1 200")
        assert client.process.wait(PATIENCE) == 0
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize(("seconds", "signals"), [(0, 1), (10 * PATIENCE, 2)])
def test_requests_that_run_out_of_time_are_told_so(serve, hold, seconds, signals):
    client = serve(hold, shutdown_seconds=seconds)
    with client.begin(body()) as whole, client.begin(body(stream=True)) as streamed:
        read_to(streamed, b'"role":"assistant"')
        client.wait_for(pagerush_open_requests=2)
        for _ in range(signals):
            client.server.handle_exit(signal.SIGTERM, None)
        assert read_to(whole, b"shutting_down").startswith(b"HTTP/1.1 503")
        assert b"shutting_down" in read_to(streamed, b"[DONE]")


def test_a_busy_port_is_reported_before_the_model_loads(tmp_path):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        result = subprocess.run(command(tmp_path, f"--port={port}"), capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 2
    assert result.stderr == f"pagerush: port {port} is in use on 127.0.0.1; choose another with --port\n"


@pytest.mark.parametrize(
    ("kind", "values", "flag"),
    [
        (ServerConfig, {"api_key": ""}, "--api-key"),
        (ServerConfig, {"port": 65536}, "--port"),
        (ServerConfig, {"draft": "oracle"}, "--draft"),
        (ServerConfig, {"shutdown_seconds": float("nan")}, "--shutdown-timeout"),
        (Limits, {"max_images": 0}, "--max-images"),
        (Limits, {"max_body_mb": 2000}, "--max-queue-mb"),
    ],
)
def test_a_bad_setting_names_its_flag(kind, values, flag):
    with pytest.raises(UsageError, match=f"^{flag} "):
        kind(**values)
