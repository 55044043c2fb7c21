"""A server with a tiny model under 2,000 mixed requests, of which some are slow to render, stall or hang up.

All the while, one more client times a small chat request and a small PDF on /ocr.
"""

import base64
import json
import random
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

import servers
from report import heading, machine, row
from synthetic.documents import encoded, endless, noise, pdf, text_at
from synthetic.granite import write_checkpoint

CLIENTS, ROUNDS, REQUESTS = 8, 5, 400
STAY_SECONDS = 3  # before a client with a slow file gives up, or one that has stopped reading leaves
CHAT, OCR = "/v1/chat/completions", "/v1/ocr"
LETTER, SCAN = pdf(text_at(10, 40, "The bees have swarmed.")), encoded(noise(90, 60), "PNG")
SLOW = pdf("/X Do", edit=endless)
HEAVY = LETTER + b"%" * 10_000_000 + b"\n%%EOF"
BOOK = pdf(
    *["".join(text_at(10, 10 + 9 * n, "The bees have swarmed. " * 6, 7) for n in range(80))] * 100, size=(600, 800)
)


def chat(data: bytes | None = None, **fields: object) -> dict:
    part = {"type": "file", "file": {"file_data": url_of(data)}} if data else {"type": "text", "text": "Read."}
    return {"messages": [{"role": "user", "content": [part]}], "max_tokens": 6, **fields}


def ocr(data: bytes) -> dict:
    return {"document": {"document_url": url_of(data)}}


def url_of(data: bytes) -> str:
    return f"data:application/pdf;base64,{base64.b64encode(data).decode()}"


class Crowd:
    def __init__(self, port: int) -> None:
        self._port, self._http = port, httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
        self.statuses: list[int] = []
        self.waits: list[float] = []
        book = self._http.post("/v1/files", files={"file": ("book.pdf", BOOK)}).json()["id"]
        self.visits = [  # each with its weight
            (25, lambda: self.ask(CHAT, json=chat(SCAN))),
            (15, lambda: self.ask(CHAT, json=chat(LETTER, stream=True))),
            (20, lambda: self.ask(OCR, json=ocr(LETTER))),
            (10, lambda: self.ask("/v1/convert/file", files={"files": ("a.pdf", LETTER)})),
            (10, lambda: self.ask(OCR, json=ocr(LETTER[:200]))),
            (7, lambda: self.leave(OCR, ocr(SCAN), 0)),
            (4, lambda: self.leave(CHAT, chat(HEAVY), random.uniform(0, 0.3))),
            (3, lambda: self.leave(CHAT, chat(SLOW), STAY_SECONDS)),
            (3, lambda: self.leave(OCR, ocr(SLOW), STAY_SECONDS)),
            (3, lambda: self.leave(f"/viewer/files/{book}", {}, STAY_SECONDS)),
        ]

    def ask(self, path: str, **content: object) -> None:
        self.statuses.append(self._http.post(path, **content).status_code)

    def leave(self, path: str, request: dict, seconds: float) -> None:
        """Reads nothing meanwhile."""
        body = json.dumps(request).encode()
        with socket.create_connection(("127.0.0.1", self._port)) as connection:
            head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n\r\n"
            connection.sendall(head.encode() + body)
            time.sleep(seconds)
            with suppress(BlockingIOError):
                self.statuses.append(int(connection.recv(12, socket.MSG_DONTWAIT).split()[1]))

    def probe(self, done: threading.Event) -> None:
        while not done.wait(0.2):
            for path, request in ((CHAT, chat()), (OCR, ocr(LETTER))):
                start = time.perf_counter()
                self._http.post(path, json=request).raise_for_status()
                self.waits.append(time.perf_counter() - start)


def main() -> None:
    print(machine())
    heading("Requests", "Statuses", "Small request: median, s", "Slowest, s", "Server, MB", "Each renderer, MB")
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CLIENTS) as threads:
        model = write_checkpoint(Path(scratch))
        flags = [f"--model={model}", "--devices=cpu", "--read=hybrid", "--ocr=none"]
        with servers.serving([sys.executable, "-m", "pagerush", "serve", *flags]) as client:
            [server] = psutil.Process().children()
            crowd = Crowd(client.base_url.port)
            weights, visits = zip(*crowd.visits, strict=True)
            crowd.ask(CHAT, json=chat(LETTER))  # which loads the model
            for round in range(1, ROUNDS + 1):
                crowd.statuses, crowd.waits, done = [], [], threading.Event()
                with ThreadPoolExecutor(1) as beside:
                    probing = beside.submit(crowd.probe, done)
                    try:
                        list(threads.map(lambda visit: visit(), random.choices(visits, weights, k=REQUESTS)))
                    finally:
                        done.set()
                    probing.result()
                time.sleep(1)
                own, *renderers = (each.memory_info().rss // 10**6 for each in (server, *server.children()))
                waits, statuses = sorted(crowd.waits), dict(sorted(Counter(crowd.statuses).items()))
                row(round * REQUESTS, statuses, waits[len(waits) // 2], waits[-1], own, renderers)


if __name__ == "__main__":
    main()
