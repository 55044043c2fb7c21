"""Open WebUI's own Mistral and Docling loaders, with a short timeout, convert a scan that takes longer than that.

They are imported from the wheel that `pip download --no-deps open-webui` gives. The rest of it is mocked.
"""

import argparse
import sys
import tempfile
import time
import zipfile
from functools import partial
from unittest.mock import MagicMock, patch

import requests

import servers
from pagerush.samples import SAMPLES
from report import heading, machine, row

TIMEOUT = 2  # seconds of silence, in place of 300
KEY = "honey"
UNUSED = (
    *("ftfy", "azure", "azure.identity", "open_webui.utils.headers", "open_webui.utils.json_codec"),
    *(
        f"open_webui.retrieval.loaders.{name}"
        for name in ("datalab_marker", "external_document", "local", "mineru", "paddleocr_vl", "pdf")
    ),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel")
    unpacked = tempfile.TemporaryDirectory()
    with zipfile.ZipFile(parser.parse_args().wheel) as wheel:
        wheel.extractall(unpacked.name, (name for name in wheel.namelist() if name.endswith(".py")))
    sys.path.insert(0, unpacked.name)
    settings = {"GLOBAL_LOG_LEVEL": "CRITICAL", "ENABLE_FORWARD_USER_INFO_HEADERS": False}
    sys.modules["open_webui.env"] = MagicMock(AIOHTTP_CLIENT_SESSION_SSL=True, **settings)
    sys.modules.update({name: MagicMock() for name in UNUSED})
    from open_webui.retrieval.loaders.main import DoclingLoader, MistralLoader

    scan = str(SAMPLES["scan"].path)
    print(machine())
    heading("--max-silence", "Loader", "Time, s", "Characters", "Its result begins")
    for silence in (TIMEOUT / 2, 3600):
        flags = ["--read=model", "--ocr=none", f"--api-key={KEY}", f"--max-silence={silence}"]
        with servers.serving([sys.executable, "-m", "pagerush", "serve", *flags]) as client:
            url = str(client.base_url).removesuffix("/v1/")
            for loader in (MistralLoader(f"{url}/v1", KEY, scan, timeout=TIMEOUT), DoclingLoader(url, KEY, scan)):
                start = time.perf_counter()
                try:
                    # The Docling loader names no timeout, so this is that of a proxy in front of the server.
                    with patch.object(requests, "post", partial(requests.post, timeout=TIMEOUT)):
                        text = "\n".join(document.page_content for document in loader.load())
                except requests.Timeout as error:
                    text = type(error).__name__
                row(silence, type(loader).__name__, time.perf_counter() - start, len(text), repr(text[:60]))


if __name__ == "__main__":
    main()
