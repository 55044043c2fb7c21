"""Starts pagerush's server or llama.cpp's on loopback, and times streamed replies from either."""

import argparse
import base64
import io
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import openai
from PIL.Image import Image

from corpus import END
from pagerush.models.granite_docling import GraniteDocling

SLOT_CONTEXT = 4096  # holds the longest timing page


@dataclass(frozen=True)
class Reply:
    text: str
    sent: float
    arrivals: list[float]  # of each piece of text
    tokens: int
    prompt_tokens: int

    @property
    def seconds(self) -> float:
        return self.arrivals[-1] - self.sent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--llama-server", help="llama.cpp's server, built for this machine; left out if not given")
    parser.add_argument("--gguf", help="the language model, in Q8_0")
    parser.add_argument("--mmproj", help="the vision encoder, in Q8_0")


def llama_command(options: argparse.Namespace, slots: int) -> list[str]:
    return [
        *(options.llama_server, "--model", options.gguf, "--mmproj", options.mmproj, "--special"),
        *("--threads", str(options.threads), "--threads-batch", str(options.threads)),
        *("--parallel", str(slots), "--ctx-size", str(slots * SLOT_CONTEXT), "--cache-ram", "0"),
    ]


def pagerush_command(options: argparse.Namespace, slots: int) -> list[str]:
    settings = ["--devices", "cpu", "--threads", str(options.threads), "--max-batch-size", str(slots)]
    return [sys.executable, "-m", "pagerush", "serve", "--read=model", *settings]


@contextmanager
def serving(command: list[str]) -> Iterator[openai.OpenAI]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="none", max_retries=0, timeout=3600)
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while server.poll() is None:
                with suppress(openai.APIError):
                    client.get("/health", cast_to=object)
                    break
                time.sleep(0.2)
            else:
                log.seek(0)
                raise SystemExit(f"{command[0]} stopped:\n{log.read().decode(errors='replace')[-2000:]}")
            yield client
        finally:
            server.terminate()


def data_url(image: Image) -> str:
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def read(client: openai.OpenAI, url: str, max_tokens: int = 2600, prompt: str = GraniteDocling.page_prompt) -> Reply:
    content = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": prompt}]
    sent, pieces, arrivals, usage = time.perf_counter(), [], [], None
    for chunk in client.chat.completions.create(
        model="granite-docling",
        messages=[{"role": "user", "content": content}],
        temperature=0,
        max_tokens=max_tokens,
        stream=True,
        stream_options={"include_usage": True},
    ):
        usage = chunk.usage or usage
        if chunk.choices and (text := chunk.choices[0].delta.content):
            pieces.append(text)
            arrivals.append(time.perf_counter())
    return Reply("".join(pieces).removesuffix(END), sent, arrivals, usage.completion_tokens, usage.prompt_tokens)
