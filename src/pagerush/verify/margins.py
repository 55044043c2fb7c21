"""Which of the headers and footers that the model found on a scan may be left out of the text."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pagerush.blocks import Block
from pagerush.layout.geometry import holds_centre, shared_height
from pagerush.layout.margins import has_figure, is_page_number, running_key
from pagerush.pages import Page

_MARGINS = ("page_header", "page_footer")
_LONGEST_TITLE = 14  # words
# A date, an address or a telephone number.
_PARTICULAR = re.compile(r"\b[0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{2,4}\b|\w@\w|\b[0-9]{2,}[ /-][0-9]{3,}[ -][0-9]{2,}\b")
_WRITTEN_DATE = re.compile(r"\b[0-9]{1,2}\.? [^\W\d]{3,},? [0-9]{4}\b|\b[^\W\d]{3,}\.? [0-9]{1,2}, [0-9]{4}\b")


def with_particulars_kept(blocks: Sequence[Block], page: Page) -> list[Block]:
    """Page numbers and running titles keep their labels. Whatever may be printed only here becomes text."""
    margins = [block for block in blocks if block.label in _MARGINS]
    # The model is apt to skip the number beside a running title, which an OCR layer has.
    beside = (w.text for w in page.words if any(b.box and shared_height(b.box, w.box) > 0 for b in margins))
    texts = [*(block.text for block in margins), " ".join(beside)]
    numbered = any(is_page_number(end) for text in texts for end in _ends(text))
    running = set(map(running_key, page.running))
    visible = [word.box for word in page.words if word.visibility == "visible" and not word.garbled]

    def runs(block: Block) -> bool:
        text = block.text.strip()
        if block.source != "model" or (block.box and any(holds_centre(block.box, word) for word in visible)):
            return True  # the text layer has decided
        if not text or is_page_number(text) or running_key(text) in running - {""}:
            return True
        if has_figure(text) or _PARTICULAR.search(text) or "\n" in text or len(text.split()) > _LONGEST_TITLE:
            return False
        return page.number > 1 or (numbered and not _WRITTEN_DATE.search(text))

    return [replace(b, label="text") if b.label in _MARGINS and not runs(b) else b for b in blocks]


def _ends(text: str) -> list[str]:
    """Where a page number would be. That of a first page shows no other pages."""
    words = text.split()
    return [end for end in (" ".join(words), *words[:1], *words[-1:]) if re.findall(r"[0-9]+", end)[:1] != ["1"]]
