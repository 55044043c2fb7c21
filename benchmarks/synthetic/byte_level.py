"""Writes a byte-level BPE tokenizer.json as plain JSON, since tokenizers 1.x lacks 0.x's classes for building one."""

import json

# A printable byte stands for itself, and the other 68 take the code points from U+0100 up.
ALPHABET = [chr(code) for code in (*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x144))]
_FLAGS = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}


def write_tokenizer_json(folder, pieces, merges, special, splits=()):
    """Returns the entries of the `special` tokens. Those that are not among `pieces` take the ids after them.

    `splits` are patterns that cut text into words, in place of GPT-2's.
    """
    vocabulary = {piece: token for token, piece in enumerate(pieces)}
    ids = dict(vocabulary)
    added = [{"id": ids.setdefault(text, len(ids)), "content": text} | _FLAGS for text in dict.fromkeys(special)]
    by_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": not splits}
    steps = [{"type": "Split", "pattern": {"Regex": each}, "behavior": "Isolated", "invert": False} for each in splits]
    content = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": added,
        "normalizer": None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*steps, by_bytes]} if splits else by_bytes,
        "post_processor": None,
        "decoder": by_bytes,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": merges},
    }
    (folder / "tokenizer.json").write_text(json.dumps(content))
    return added
