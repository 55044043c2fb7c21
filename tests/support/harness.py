"""Servers on loopback, in a thread or in a process, and the requests that tests send them."""

import base64
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from pagerush.server import ServerConfig
from pagerush.server.running import Server, listen
from support.samples import encoded
from support.tiny import noise

CHAT, OCR = "/v1/chat/completions", "/v1/ocr"
PATIENCE = 120  # seconds; it only keeps a broken test from hanging
MODULE = ("-m", "pagerush")  # how Python starts the command line
GAUGES = ("pagerush_running", "pagerush_waiting", "pagerush_open_requests", "pagerush_queue_bytes")


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def data_url(data, kind="image/png"):
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def png(width=40, height=30):
    return encoded(noise(width, height), "PNG")


def image(source):
    """An image part, from a URL or a file's bytes."""
    return {"type": "image_url", "image_url": {"url": source if isinstance(source, str) else data_url(source)}}


def file(data):
    return {"type": "file", "file": {"filename": "a.pdf", "file_data": data_url(data, "application/pdf")}}


def body(*parts, **fields):
    """A request with one message from the user."""
    content = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts or ["Read."]]
    return {"messages": [{"role": "user", "content": content}], **fields}


def ocr_body(data, **fields):
    return {"document": {"document_url": data_url(data)}, **fields}


def content(reply):
    return reply["choices"][0]["message"]["content"]


def events(response):
    """A stream's events, without the closing [DONE]."""
    assert response.status_code == 200, response.text
    *lines, last = (line for line in response.text.split("\n\n") if line and not line.startswith(":"))
    assert last == "data: [DONE]"
    return [json.loads(line.removeprefix("data: ")) for line in lines]


def joined(chunks):
    return "".join(choice["delta"].get("content", "") for chunk in chunks for choice in chunk.get("choices", ()))


def error_of(response, status):
    assert response.status_code == status, response.text
    error = response.json()["error"]
    assert set(error) == {"message", "type", "param", "code"} and response.json()["detail"] == error["message"]
    return error


def read_to(connection, marker):
    """What a raw connection receives, up to `marker` at least."""
    received = b""
    while marker not in received:
        chunk = connection.recv(65536)
        assert chunk, f"the connection closed after {received!r}"
        received += chunk
    return received


class Client(httpx2.Client):
    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        # Nothing here uses TLS, and loading the certificates would take longer than most tests.
        super().__init__(base_url=self.url, timeout=PATIENCE, trust_env=False, verify=False)

    def send_chat(self, *parts, **fields):
        return self.post(CHAT, json=body(*parts, **fields))

    def chat(self, *parts, **fields):
        response = self.send_chat(*parts, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def text(self, *parts, **fields):
        return content(self.chat(*parts, **fields))

    def chunks(self, *parts, **fields):
        return events(self.send_chat(*parts, stream=True, **fields))

    def send_ocr(self, data, **fields):
        return self.post(OCR, json=ocr_body(data, **fields))

    def ocr(self, data, **fields):
        """The pages."""
        response = self.send_ocr(data, **fields)
        assert response.status_code == 200, response.text
        return response.json()["pages"]

    def upload(self, data):
        """The viewer's path for the file."""
        return f"/viewer/files/{self.post('/v1/files', files={'file': ('a.pdf', data)}).json()['id']}"

    def view(self, data, **fields):
        """The events that the viewer would get."""
        return events(self.post(self.upload(data), json=fields))

    def begin(self, request, withhold=0, path=CHAT):
        """Sends a request, less its last `withhold` bytes, on a connection that the test reads or drops."""
        data = json.dumps(request).encode()
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(data)}\r\n\r\n"
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        connection.sendall(head.encode() + data[: len(data) - withhold])
        return connection

    def metrics(self):
        """Values by name. Those of pagerush_requests_total are under their outcomes."""
        return {
            sample.labels.get("outcome", sample.name): sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
            if not sample.name.endswith(("_created", "_bucket"))
        }

    def wait_for(self, **values):
        def reached():
            metrics = self.metrics()
            return metrics if values.items() <= metrics.items() else None

        return until(reached)

    def idle(self):
        """The metrics, once no request holds a slot or a byte."""
        return self.wait_for(**dict.fromkeys(GAUGES, 0))


class Hold:
    """A scripted reply that stops the engine's thread after `at` tokens, until it is released."""

    def __init__(self, model, text, at=3):
        self.text = text
        self._tokens, self._at = model.tokenizer.encode(text), at
        self._reached, self._released = threading.Event(), threading.Event()

    def __call__(self, so_far):
        if len(so_far) == self._at:
            self._reached.set()
            assert self._released.wait(PATIENCE)
        return self._tokens[len(so_far) : len(so_far) + 1]

    def wait(self):
        assert self._reached.wait(PATIENCE)

    def release(self):
        self._released.set()


@contextmanager
def in_thread(engine, **config):
    """Yields a client, whose `server` is the running server. `engine` may be settings, to be loaded on demand."""
    with listen("127.0.0.1", config.get("port", 0)) as listener, Client(listener.getsockname()[1]) as client:
        client.server = server = Server(engine, ServerConfig(**config), listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            until(lambda: server.started)
            yield client
        finally:
            server.should_exit = True
            thread.join(PATIENCE)
            assert not thread.is_alive()


def command(checkpoint, *flags, start=MODULE):
    """With a checkpoint of None, it names no model."""
    named = [f"--model={checkpoint}"] if checkpoint else []
    return [sys.executable, *start, "serve", *named, "--devices=cpu", "--threads=1", *flags]


@contextmanager
def in_process(checkpoint, log, *flags, start=MODULE, **variables):
    """Runs `pagerush serve`, and yields a client whose `process` is that command."""
    environment = {name: value for name, value in os.environ.items() if name != "PAGERUSH_API_KEY"} | variables
    with log.open("wb") as output:
        process = subprocess.Popen(command(checkpoint, "--port=0", *flags, start=start), stderr=output, env=environment)

    def listening():
        assert process.poll() is None, log.read_text()
        return re.search(r"listening on http://127\.0\.0\.1:(\d+) ", log.read_text())

    try:
        with Client(int(until(listening)[1])) as client:
            client.process = process
            yield client
    finally:
        process.kill()
        process.wait()
