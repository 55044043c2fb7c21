"""Undoes what conversions do to tokenizer.json.

Saved again through a Llama tokenizer class, a byte-level vocabulary cuts and joins text as SentencePiece does.
"""

import json
from pathlib import Path
from typing import Any

from pagerush.checkpoints.files import read_json
from pagerush.checkpoints.formats import CheckpointFormat

_FLAGS = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}


def is_byte_level(step: Any) -> bool:
    """Whether a pre-tokenizer or a decoder is ByteLevel, or holds one."""
    return '"type": "ByteLevel"' in json.dumps(step)


def tokenizer_settings(folder: Path) -> dict[str, Any]:
    path = folder / "tokenizer_config.json"
    return read_json(path) if path.exists() else {}


def mended_tokenizer(folder: Path, fmt: CheckpointFormat) -> dict[str, Any]:
    """The content of tokenizer.json, with all that the folder and the family can restore."""
    content = read_json(folder / "tokenizer.json")
    by_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": not fmt.splits}
    if not is_byte_level(content.get("pre_tokenizer")):
        splits = [
            {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
            for pattern in fmt.splits
        ]
        content |= {"normalizer": None, "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*splits, by_bytes]}}
        content["model"] |= {"byte_fallback": False, "fuse_unk": False}
    if not is_byte_level(content.get("decoder")):
        content["decoder"] = by_bytes

    vocabulary = content["model"]["vocab"]
    added = {vocabulary[text]: {"content": text} for text in fmt.markup if text in vocabulary}
    added |= {
        int(token): entry for token, entry in (tokenizer_settings(folder).get("added_tokens_decoder") or {}).items()
    }
    added |= {entry["id"]: entry for entry in content.get("added_tokens") or ()}
    content["added_tokens"] = [{"id": token} | _FLAGS | entry for token, entry in sorted(added.items())]
    return content
