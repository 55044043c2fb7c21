"""Where pagerush keeps what it can make again."""

import os
from pathlib import Path


def cache_folder() -> Path | None:
    """None if the cache is off."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    folder = os.environ.get("PAGERUSH_CACHE") or os.path.join(HF_ASSETS_CACHE, "pagerush")
    return None if folder == "off" else Path(folder)
