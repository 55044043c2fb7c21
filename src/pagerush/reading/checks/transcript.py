"""Whether a scan's hidden OCR layer is worth replacing."""

from pagerush.document import PageContent, words

_FEWEST_WORDS = 20  # on either side. Fewer are a stamp, or too few to judge by.
_POOR = 0.9  # the share of the new reading's words that the layer has. Two good readings share 0.95 or more.


def is_poor(transcript: str, page: PageContent) -> bool:
    if not (transcript and page.complete):
        return False
    old = words.counted(transcript)
    new = words.counted("\n".join(block.text for block in page.blocks if block.label != "formula"))
    return min(old.total(), new.total()) >= _FEWEST_WORDS and (old & new).total() < _POOR * new.total()
