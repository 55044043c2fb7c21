"""Why a page needs a look."""

from collections import Counter

from pagerush.document import PageContent

_UNSURE = 0.85  # a page's confidence
_LEAST_REPEAT = 80  # characters. A form repeats its labels, and a page seldom a whole line of prose.
_QUOTED_CHARACTERS = 40
_PROBLEMS = {
    "truncated": "cut off at the token limit; raise --max-tokens if you set it, or split the page",
    "looped": "the model repeated itself, so text may be wrong or missing; try another --dpi",
}


def problem(page: PageContent) -> str | None:
    """Why the page is incomplete, if it is."""
    return None if page.complete else page.error or _PROBLEMS.get(page.status, page.status)


def concerns(page: PageContent) -> list[str]:
    """What speaks against the text that the page has. None of it proves a mistake."""
    found = []
    if reasons := Counter(each.reason.replace("_", " ") for each in page.review):
        places = ", ".join(reason + f" x{count}" * (count > 1) for reason, count in reasons.items())
        found.append(f"the model did not read what needs it ({places})")
    elif page.status == "ok" and not any(block.text.strip() or block.source != "model" for block in page.blocks):
        found.append("it is not blank, and the model read no text on it")
    texts = Counter(block.text for block in page.blocks if block.source == "model")
    if twice := [text for text, count in texts.items() if count > 1 and len(text) >= _LEAST_REPEAT]:
        found.append(f"a passage comes more than once ({_quote(twice[0])})")
    if page.confidence is not None and page.confidence < _UNSURE:
        found.append(f"the model is unsure (confidence {page.confidence:.2f})")
    if (check := page.comparison) is None:
        return found
    if not (check.related or any(block.reason == "garbled_text" for block in page.blocks)):
        found.append(f"the text layer has only {check.agreement:.0%} of its words")
    if count := len(check.differences):
        # A wrong number is the hardest mistake to notice.
        shown = max(check.differences, key=lambda each: (bool(each.layer), any(map(str.isdigit, each.layer))))
        example = f"{_quote(shown.model)} " + (f"for {_quote(shown.layer)}" if shown.layer else "added")
        found.append(f"{count} difference{'s' * (count > 1)} from the text layer ({example})")
    if count := sum(len(text.split()) for text in check.skipped):
        found.append(f"{count} word{'s' * (count > 1)} skipped ({_quote(max(check.skipped, key=len))})")
    return found


def _quote(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text[:_QUOTED_CHARACTERS]}{"…" * (len(text) > _QUOTED_CHARACTERS)}"'
