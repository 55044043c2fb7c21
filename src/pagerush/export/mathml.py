"""LaTeX as MathML, which browsers typeset without scripts or fonts from elsewhere."""

import html
import re
from xml.etree.ElementTree import Element

# LaTeX can ask for links, styles and any character, so only these are let through.
_TAGS = frozenset(
    {"mi", "mn", "mo", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot", "mstyle", "mpadded", "mphantom"}
    | {"msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"}
)
_ATTRIBUTES = frozenset(
    {"mathvariant", "stretchy", "fence", "form", "accent", "displaystyle", "linethickness", "columnalign", "width"}
)
_CHARACTER = re.compile(r"&#x[0-9A-Fa-f]+;")
_LONGEST = 5000  # characters; beyond that it is a loop, and not a formula


def mathml(latex: str, display: bool = False) -> str:
    """LaTeX that cannot be read is shown as it is."""
    from latex2mathml.converter import convert_to_element

    source, latex = html.escape(latex), re.sub(r"\\textdollar\b ?", "$", latex)  # the library lacks that command
    # Models write the rows of an equation without an environment around them.
    bare_rows = re.search(r"(?<!\\)&|\\\\", latex) and "\\begin" not in latex
    try:
        if len(latex) <= _LONGEST:
            tree = convert_to_element(f"\\begin{{split}}{latex}\\end{{split}}" if bare_rows else latex)
            return f'<math display="{"block" if display else "inline"}" alttext="{source}">{_inside(tree)}</math>'
    except Exception:  # the library raises its own, with no common base, and built-in ones
        pass
    return f'<code class="latex">{source}</code>'


def _inside(element: Element) -> str:
    parts = [html.escape(_CHARACTER.sub(lambda found: html.unescape(found[0]), element.text or ""))]
    for child in element:
        tag = child.tag if child.tag in _TAGS else "mrow"
        kept = "".join(f' {name}="{html.escape(value)}"' for name, value in child.items() if name in _ATTRIBUTES)
        parts.append(f"<{tag}{kept}>{_inside(child)}</{tag}>")
    return "".join(parts)
