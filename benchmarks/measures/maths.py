r"""Whether a page has a formula.

olmOCR-bench renders both with KaTeX and compares the results. This compares the MathML that latex2mathml makes of
them, so it needs no browser, and its verdicts can differ. It ignores spacing, redundant braces, `\left` and `\right`,
the sizes of delimiters, upright or italic type, whether limits stand above or beside, and synonyms such as `\le`.
"""

import html
import re
import unicodedata
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

_FORMULA = re.compile(r"\$\$(.+?)\$\$|\\\((.+?)\\\)|\\\[(.+?)\\\]|(?<!\\)\$(.+?)(?<!\\)\$", re.DOTALL)
_SIZING = re.compile(
    r"\\(?:left|right|middle|[bB]igg?[lrm]?)(?![a-zA-Z])\s*\.?|\\(?:no)?limits|\\(?:display|text)style"
)
_ALIGNMENT = re.compile(r"\\(?:begin|end)\s*\{(?:align|aligned|split|gather|gathered|equation)\*?\}")
_TWINS = str.maketrans("∣∥∗−⋯", "|‖*-…")
# The sign before each script that follows the base.
_SCRIPTS = {"msub": "_", "munder": "_", "msup": "^", "mover": "^", "msubsup": "_^", "munderover": "_^"}
_STRUCTURES = frozenset({"mfrac", "mroot"})
_ALPHABETS = ("bold", "script", "fraktur", "double-struck", "sans-serif", "monospace")


def has_formula(markdown: str, latex: str) -> bool:
    """Whether it is one of the page's formulas, or a part of one."""
    found = ["".join(groups) for groups in _FORMULA.findall(markdown)]
    if latex in found:
        return True
    wanted = spelling(latex)
    return bool(wanted) and any(wanted in spelling(each) for each in found)


def spelling(latex: str) -> str:
    """What is the same for formulas that look alike. It is empty for one that cannot be parsed."""
    try:
        tokens = _tokens(convert_to_element(_ALIGNMENT.sub(" ", _SIZING.sub(" ", latex))))
    except Exception:  # latex2mathml's errors have no base of their own
        return ""
    return f" {' '.join(tokens)} " if tokens else ""


def _tokens(element: Element) -> list[str]:
    parts = [_tokens(child) for child in element]
    if element.tag in _SCRIPTS and parts:
        scripts = zip(_SCRIPTS[element.tag], parts[1:], strict=False)
        return parts[0] + [token for sign, script in scripts for token in (f"<{sign}>", *script, "</>")]
    if element.tag in _STRUCTURES:
        return [token for part in parts for token in (f"<{element.tag}>", *part, "</>")]
    inside = _symbols(element) + [token for part in parts for token in part]
    return ["<msqrt>", *inside, "</>"] if element.tag == "msqrt" else inside


def _symbols(element: Element) -> list[str]:
    """A character at a time, since models write `Ann` as `A n n`."""
    text = html.unescape(element.text or "").translate(_TWINS)
    printed = (each for each in text if each != "&" and unicodedata.category(each)[0] not in "ZC")
    return [_symbol(each, element.get("mathvariant", "")) for each in printed]


def _symbol(character: str, variant: str) -> str:
    """With its alphabet, which latex2mathml gives now as an attribute and now as another code point."""
    if unicodedata.decomposition(character).startswith("<font>"):
        variant = unicodedata.name(character).lower().replace("black-letter", "fraktur")
        character = unicodedata.normalize("NFKC", character)
    return ":".join([character, *(alphabet for alphabet in _ALPHABETS if alphabet in variant)])
