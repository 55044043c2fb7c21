"""A text as what it prints, so that LaTeX and plain text can be compared."""

from collections.abc import Iterator

from pagerush.document import maths, words
from pagerush.document.blocks import Block
from pagerush.document.words import Token, key_of
from pagerush.reading.checks.regions import LATEX_TOKEN, printed_by

_RUN = 4  # letters
_UNPRINTED = frozenset("{}^_&$~")


def formulas_in(block: Block) -> list[tuple[int, int]]:
    """The start and the end of each stretch of its text that is LaTeX."""
    return [] if block.label == "code" else maths.spans(block)


def tokens_of(block: Block) -> list[Token]:
    """The block's words, with each formula as one token. A text of signs alone is one token too."""
    text, tokens, position = block.text, list[Token](), 0
    for start, end in [*formulas_in(block), (len(text), len(text))]:
        for word in words.find(text[position:start]):
            tokens.append(Token(key_of(word[0]), position + word.start(), position + word.end()))
        if start < end:
            tokens.append(Token(key_of("".join(sign.key for sign in signs_of(text, start, end))), start, end, True))
        position = end
    return tokens or [Token("".join(text.split()), 0, len(text))] * bool(text.strip())


def letters_of(block: Block) -> str:
    return "".join(token.key for token in tokens_of(block))


def runs_of_letters(letters: str) -> set[str]:
    return {letters[start : start + _RUN] for start in range(len(letters) - _RUN + 1)}


def signs_of(text: str, start: int, end: int) -> Iterator[Token]:
    """Each character that the LaTeX in this part of the text prints, with the place of its command."""
    for token in LATEX_TOKEN.finditer(text, start, end):
        if token[0] not in _UNPRINTED:
            for sign in printed_by(token[0]).strip():
                yield Token(sign, *token.span(), True)
