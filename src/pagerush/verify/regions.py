"""Whether the model's reading of a region agrees with the text layer and the ink."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence

from rapidfuzz.distance import Indel, Levenshtein

from pagerush.blocks import Block, Box, area, common
from pagerush.layout.gaps.symbols import FUNCTIONS, UNKNOWN, character_of
from pagerush.layout.gaps.unread import dpi_of
from pagerush.layout.gaps.writing import writing_in
from pagerush.pages.source import Page

_TOKEN = re.compile(r"\\begin\s*\{array\}\s*\{[^{}]*\}|\\(?:begin|end|[hv]space)\s*\{[^{}]*\}|\\[A-Za-z]+|\\?.")
# One sign under several names, or signs that differ only in their typeface.
_SAME = {"\\le": "≤", "\\ge": "≥", "\\ne": "≠", "\\rightarrow": "→", "\\intercal": "⊤", "\\ast": "*", "\\lt": "<"}
_SAME |= {"\\gt": ">", "\\varnothing": "∅", "\\backslash": "∖", "\\triangle": "Δ", "\\bot": "⊥"}
_PLAIN = str.maketrans("⩽⩾⟶⟹⟺−∗⊤", "≤≥→⇒⇔-*T")
_SIGNS = frozenset("+-=<>≤≥≠≈±∓×∈⊂⊆→⇒⇔∑∏∫∮∞∂∇∪∩√")
_LETTERS_PER_GLYPH = 1  # that the model may write for one that the layer cannot name

# A line has about two letters in a stretch as long as it is tall, and one in Chinese or in widely spaced capitals.
_FEWEST_LETTERS, _MOST_LETTERS = 0.6, 4.0
_LEAST_INSIDE = 0.5  # of a block's box, in the region
_LENGTH_RATIO = 0.6  # between a reading and garbled text, which still has a character for each glyph
_LEAST_AGREEMENT = 0.5  # with the words of the layer that are sound, or with a hidden OCR layer


def formula_agrees(latex: str, guess: str) -> bool:
    """Whether it is well formed and has the letters, digits and signs of the layer's `guess`, and no others."""
    read, printed = _symbols(latex), _symbols(guess)
    extra, missing = (read - printed).total(), (printed - read).total()
    return bool(latex) and _is_balanced(latex) and not missing and extra <= _LETTERS_PER_GLYPH * guess.count(UNKNOWN)


def _symbols(latex: str) -> Counter[str]:
    characters = (
        token[1:] if token[1:] in FUNCTIONS else _SAME.get(token) or character_of(token)
        for token in _TOKEN.findall(latex)
    )
    plain = unicodedata.normalize("NFKC", "".join(characters)).translate(_PLAIN)
    return Counter(character for character in plain if character.isalnum() or character in _SIGNS)


def _is_balanced(latex: str) -> bool:
    tokens = _TOKEN.findall(latex)
    depth = 0
    for token in tokens:
        if (depth := depth + (token == "{") - (token == "}")) < 0:
            return False
    return (
        not depth
        and tokens.count("\\left") == tokens.count("\\right")
        and latex.count("\\begin") == latex.count("\\end")
    )


def on_ink(page: Page, region: Box, block: Block) -> bool:
    """Whether there is writing where the block claims to be. The model invents text for the paper after the last line."""
    if block.box is None:
        return True
    inside = common(block.box, region)
    if area(inside) < max(_LEAST_INSIDE * area(block.box), 1):
        return False
    return block.label == "picture" or writing_in(page.image, inside, (), dpi_of(page)).length > 0


def fills(page: Page, region: Box, blocks: Sequence[Block]) -> bool:
    """Whether the blocks have about as many letters as the region's lines can hold."""
    length = writing_in(page.image, region, (), dpi_of(page)).length
    letters = sum(len("".join(block.text.split())) for block in blocks)
    return letters > 0 and _FEWEST_LETTERS * length <= letters <= _MOST_LETTERS * length


def resembles(reading: str, witness: str) -> bool:
    return Indel.normalized_similarity(reading.casefold().split(), witness.casefold().split()) >= _LEAST_AGREEMENT / 2


def mended(text: str, garbled: Container[str], reading: str) -> str | None:
    """The layer's text with the model's words in place of its `garbled` ones. None if the two do not agree."""
    printed, read = text.split(), reading.split()
    lengths = sorted(len("".join(words)) for words in (printed, read))
    if lengths[0] < max(_LENGTH_RATIO * lengths[1], 1):
        return None
    words: list[str] = []
    agreed = 0
    for kind, start, end, read_start, read_end in _differences(printed, read):
        own, others = printed[start:end], read[read_start:read_end]
        agreed += len(own) * (kind == "equal")
        if len(own) == len(others):
            words += (other if word in garbled else word for word, other in zip(own, others, strict=True))
        else:
            words += others if any(word in garbled for word in own) else own
    sound = sum(word not in garbled for word in printed)
    return " ".join(words) if agreed >= _LEAST_AGREEMENT * sound - 1 else None


def _differences(printed: list[str], read: list[str]) -> list[tuple[str, int, int, int, int]]:
    """Stretches that are equal, and all that lies between two of them as one."""
    stretches: list[tuple[str, int, int, int, int]] = []
    for step in Levenshtein.opcodes(printed, read):
        start, read_start = step.src_start, step.dest_start
        if stretches and "equal" not in (step.tag, stretches[-1][0]):
            _, start, _, read_start, _ = stretches.pop()
        stretches.append((step.tag, start, step.src_end, read_start, step.dest_end))
    return stretches
