"""What a line in a margin says: a title, particulars that a reader may need, or an amount."""

import re
import unicodedata

from pagerush.document.words import CURRENCY_SIGNS
from pagerush.layout.text.wording import number_of

_LONGEST_TITLE = 14  # words
_CURRENCY = rf"(?:[{CURRENCY_SIGNS}]|\b(?:EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN)\b)"
_TOTALS = "(?:sub)?total[e]?|due|balance|amount|sum|summe|gesamt|betrag|saldo|solde|montant|importe|итого"
_LONGEST_AMOUNT = 7  # words. A company's footer names its capital among many more.
_AMOUNT = re.compile(
    rf"{_CURRENCY} ?[-−(]?\d|\d\)? ?(?:{_CURRENCY}|%)|(?i:\b(?:{_TOTALS})\b|合计|合計)\D{{0,24}}\d\S*$"
    r"|^[-−(]?\d[\d ,.'’]*\)?$|(?<![\d.,/-])\d+(?:[.,'’]\d{3})*[.,]\d{2,3}\)?(?: \w{1,3})?$|\d [a-zµ]{1,6}[.\])]?$"
)
_TOTAL_LINE = re.compile(rf"(?:(?:{_TOTALS})\W+)+\d|.*{_CURRENCY}", re.IGNORECASE)  # in which 2025 is no year
_VERSION = re.compile(r"\b(?:v|ver|version|release|rev|revision)\.? ?\d\S*", re.IGNORECASE)
# A title may have a year, and the number of a part.
_IN_A_TITLE = re.compile(r"(?<![\d./-])(?:19|20)\d\d(?:[–/-]\d\d(?:\d\d)?)?(?![\d./-]|,\d)(?! ?(?:[$€£%]|[A-Z]{3}\b))")
_PARTICULAR = re.compile(
    rf"[\d@=*†‡©:,;]|www\.|://|{_CURRENCY}|[a-z]{{2}}\.$|。"
    r"|(?i:\b(?:is|are|in|en|not|see|please|thousands|millions|(?:in|ex)clud\w+|unaudited|amounts|figures|prices)\b)"
)
_LABEL = re.compile(
    rf"(?:[:#№]|\b(?:number|no|nr|n°|nummer|numéro|id|ref|invoice|order|receipt|ticket|{_TOTALS}))\.?$", re.IGNORECASE
)
# White space and separators, unless they are part of a number.
_FILLER = re.compile(r"(?<!\d)[\s,;:|•·]+|[\s.,;:|•·]+(?!\d)|(?<=[^\W\d])\.|^[–—-] | [–—-](?: |$)")


def key(text: str) -> str:
    """The same for two copies of a line. Every digit, sign and unit counts."""
    return _FILLER.sub("", unicodedata.normalize("NFKC", text).casefold())


def heading_keys(text: str) -> set[str]:
    """A running header repeats a heading with its number, or without."""
    number = number_of(text)
    return {key(text)} | ({key(number.title), numbered_key(text)} if number and number.title else set())


def numbered_key(text: str) -> str:
    """The same for "Chapter 2: Soil" and "2 Soil"."""
    number = number_of(text)
    return f"{number.path}{key(number.title)}" if number and number.title else key(text)


def is_amount(text: str) -> bool:
    """Such a line is content however often it comes: equal bills have equal totals."""
    text = text if _TOTAL_LINE.match(text) else _IN_A_TITLE.sub("", text)
    return len(text.split()) <= _LONGEST_AMOUNT and bool(_AMOUNT.search(_VERSION.sub("", text)))


def is_title(text: str) -> bool:
    """Unlike a line with a date, a reference, an address or a legend."""
    number = number_of(text)
    title = number.title if number and number.title and (number.is_named or number.path[1:]) else text
    return len(title.split()) <= _LONGEST_TITLE and not _PARTICULAR.search(_IN_A_TITLE.sub("", title))


def is_label(text: str) -> bool:
    """Whether a number after these words is their value, as in "Invoice no."."""
    return bool(_LABEL.search(text.strip()))
