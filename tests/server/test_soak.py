"""`pagerush serve` under thousands of mixed requests, and under generated ones."""

import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support.harness import CHAT, body, content, error_of, events, file, image, in_process, joined, png, read_to
from support.samples import pdf, text_at
from support.tiny import write_checkpoint

MEMORY = "process_resident_memory_bytes"
BATCH = 4
# Every request carries this much, so keeping even one in ten of them would show in the server's memory.
BALLAST = "a" * 100_000


class Crowd:
    """Each method is one kind of visitor. It checks the answer, if it stays for one."""

    def __init__(self, client):
        self._client = client
        document = file(pdf(text_at(10, 40, "One", 40), text_at(10, 40, "Two", 40), size=(100, 80)))
        self._parts = [["Read."], [image(png(180, 180))], [image(png(90, 20)), "and", image(png(20, 50))], [document]]
        self._replies = [client.text(*parts, max_tokens=6) for parts in self._parts]
        self._bad = [
            body(image(png()[:200])),
            body(image(png()[:200]), stream=True),
            body(file(b"%PDF-1.7\n%%EOF")),
            body(image("data:image/png;base64,@")),
            body("x" * 4200),
            body(temperature=-1),
        ]

    def whole(self, n):
        reply = self._client.chat(*self._parts[n % 4], max_tokens=6, ballast=BALLAST)
        assert content(reply) == self._replies[n % 4]

    def streamed(self, n):
        response = self._client.send_chat(*self._parts[n % 4], max_tokens=6, stream=True, ballast=BALLAST)
        assert joined(events(response)) == self._replies[n % 4]

    def bad(self, n):
        error_of(self._client.post(CHAT, json=self._bad[n % 6] | {"ballast": BALLAST}), 400)

    def malformed(self, n):
        error_of(self._client.post(CHAT, content=f'{{"messages": "{BALLAST}'), 400)

    def leaves_uploading(self, n):
        self._client.begin(body(ballast=BALLAST), withhold=1 + n).close()

    def leaves_waiting(self, n):
        self._client.begin(body(*self._parts[n % 4], ballast=BALLAST)).close()

    def leaves_reading(self, n):
        with self._client.begin(body(*self._parts[n % 4], stream=True, ballast=BALLAST)) as connection:
            assert read_to(connection, b'"delta":{"content"').startswith(b"HTTP/1.1 200")


def test_2000_mixed_requests_leave_nothing_behind(tiny_checkpoint, tmp_path):
    log = tmp_path / "log"
    with (
        in_process(tiny_checkpoint, log, f"--max-batch-size={BATCH}") as client,
        ThreadPoolExecutor(2 * BATCH) as threads,
    ):
        crowd = Crowd(client)
        kinds = ["whole", "streamed", "bad", "malformed", "leaves_uploading", "leaves_waiting", "leaves_reading"]
        visits = random.Random(0).choices(kinds, [4, 4, 4, 1, 1, 2, 2], k=2000)

        def send(numbers):
            list(threads.map(lambda n: getattr(crowd, visits[n])(n), numbers))
            return client.idle()

        warm, end = send(range(500)), send(range(500, 2000))
    sent = Counter(visits)
    assert end["failed"] == end["busy"] == 0
    assert end["invalid"] == sent["bad"] + sent["malformed"]
    assert end["cancelled"] >= sent["leaves_uploading"]
    assert end[MEMORY] - warm[MEMORY] < 1500 * len(BALLAST) / 10
    assert len(log.read_text().splitlines()) == 2, log.read_text()


def test_schemathesis_finds_no_server_error(tmp_path):
    log = tmp_path / "log"
    with in_process(write_checkpoint(tmp_path / "model", context=96), log) as client:
        options = ["--checks=not_a_server_error", "--max-examples=50", "--seed=1", "--phases=coverage,fuzzing"]
        options += ["--suppress-health-check=all", "--request-timeout=120", "--no-color"]
        result = subprocess.run(
            [sys.executable, "-m", "schemathesis.cli", "run", f"{client.url}/openapi.json", *options],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        metrics = client.idle()
    assert result.returncode == 0, result.stdout + result.stderr
    assert metrics["failed"] == 0  # which counts errors within streams too
    assert metrics["stop"] + metrics["length"] > 20
    assert metrics["invalid"] > 20
    assert "Traceback" not in log.read_text()
