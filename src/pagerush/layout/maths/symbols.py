"""The LaTeX for a glyph, and the part that it plays in a formula."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Kind = Literal[
    "variable",  # a letter of a maths font, or a symbol that stands for a value
    "letter",  # an italic or bold letter of a text font, which may be a variable
    "name",  # of a function
    "word",
    "number",
    "operator",
    "large",  # a sum, an integral and the like
    "open",
    "close",
    "mark",  # punctuation, and whatever else can stand in a formula without making one
    "accent",
    "radical",
    "built",  # from several glyphs, such as a fraction
]
UNKNOWN = "\ufffd"

# TeX's families, OpenType maths fonts (Word, Typst, browsers), MathType's and the publishers'.
_MATHS_FONT = re.compile(
    r"math(?!jax_(main-[rbi]|sans|type))|^cm(mi|b?sy|ex)|^ms[ab]m|^eu[frse][mbx]|rsfs|^(r|n|new)?[tp]xb?(mi|sy|ex)"
    r"|^r?mt(mi|sy|ex|2)|mt.?extra|^euclid|symbol(mt)?$|^standardsym|^advp4c4e(74|51|46)|^stix.*(size|integral)|^(bbm|dsrom|stmary|esint)"
    r"|(katex|mathjax)_(size|ams|cali)",
    re.IGNORECASE,
)
_EXTENSION_FONT = re.compile(r"^(cm|eu|lm|r?mt|(n|new)?[tp]x)ex|maths?ex|^advp4c4e46", re.IGNORECASE)
_SYMBOL_FONT = re.compile(r"^cmb?sy|maths?symbols|^advp4c4e74|[tp]xb?sys?$|^mtsy", re.IGNORECASE)
_CODED_ITALIC = re.compile(r"^cmmi|cmmathsitalic|^advp4c4e51", re.IGNORECASE)
_ITALIC_FONT = re.compile(r"mi(b|\d|$)|ital|^advp4c4e51", re.IGNORECASE)
_ALPHABETS = [
    (re.compile(r"^msbm|^bbm|^dsrom|[tp]xsyb|blackboard|_ams", re.IGNORECASE), "mathbb"),
    (re.compile(r"^euf", re.IGNORECASE), "mathfrak"),
    (re.compile(r"rsfs", re.IGNORECASE), "mathscr"),
    (re.compile(rf"^eus|_cali|{_SYMBOL_FONT.pattern}", re.IGNORECASE), "mathcal"),
    (re.compile(r"^cmmib|^lmmathitalic.*bold", re.IGNORECASE), "boldsymbol"),
]
_STYLES = {"DOUBLE-STRUCK": "mathbb", "SCRIPT": "mathcal", "FRAKTUR": "mathfrak", "BLACK-LETTER": "mathfrak"}
_STYLES |= {"BOLD ITALIC": "boldsymbol", "BOLD": "mathbf", "SANS-SERIF": "mathsf", "MONOSPACE": "mathtt"}


def _commands(pairs: str) -> dict[str, str]:
    return {pair[0]: "\\" + pair[1:] for pair in pairs.split()}


_GREEK = _commands(
    "αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu µmu νnu ξxi "
    "πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta "
    "ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi \u03a9Omega \u2126Omega"
)
_TABLES: dict[Kind, dict[str, str]] = {
    "variable": _GREEK | _commands("∞infty ∂partial ∇nabla ∅emptyset ℓell ℏhbar ℵaleph ℘wp ∀forall ∃exists ¬neg"),
    "operator": {sign: sign for sign in "=+<>/"}
    | {"−": "-", "∕": "/", "∗": "*", "∶": ":", "≔": ":="}
    | _commands(
        "±pm ∓mp ×times ÷div ·cdot ⋅cdot ∘circ ◦circ ∙bullet ⋆star ⊕oplus ⊖ominus ⊗otimes ⊙odot ∪cup ∩cap ⊔sqcup "
        "∧wedge ∨vee ∖setminus \\setminus ≤leq ≥geq ⩽leqslant ⩾geqslant ≠neq ≈approx ∼sim ≃simeq ≅cong ≡equiv ∝propto "
        "≪ll ≫gg ≺prec ≻succ ⪯preceq ⪰succeq ≲lesssim ≳gtrsim ≜triangleq ≍asymp ∈in ∉notin ∋ni ⊂subset ⊃supset "
        "⊆subseteq ⊇supseteq ⊊subsetneq ⊥perp ⊢vdash ⊨models ∤nmid ⋊rtimes ⋉ltimes →to ←leftarrow ↔leftrightarrow "
        "⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↦mapsto ⟶longrightarrow ⟹Longrightarrow ⟺Longleftrightarrow "
        "↪hookrightarrow ⇀rightharpoonup ⇌rightleftharpoons ↑uparrow ↓downarrow \u0338not"
    ),
    "large": _commands(
        "∑sum ∏prod ∐coprod ∫int ∬iint ∭iiint ∮oint ⋃bigcup ⋂bigcap ⨁bigoplus ⨂bigotimes ⨀bigodot ⨆bigsqcup "
        "⨄biguplus ⋀bigwedge ⋁bigvee"
    ),
    "open": dict.fromkeys("(⎛⎜⎝", "(")
    | dict.fromkeys("[⎡⎢⎣", "[")
    | _commands("{{ ⎧{ ⎨{ ⎩{ ⟨langle \u2329langle \u3008langle ⌊lfloor ⌈lceil"),
    "close": dict.fromkeys(")⎞⎟⎠", ")")
    | dict.fromkeys("]⎤⎥⎦", "]")
    | _commands("}} ⎫} ⎬} ⎭} ⟩rangle \u232arangle \u3009rangle ⌋rfloor ⌉rceil"),
    "mark": {sign: sign for sign in ",.;:!|*'-"}
    | dict.fromkeys("⏞⏟", UNKNOWN)
    | {"∣": "|", "⎪": "", "″": r"\prime\prime", "–": "-"}
    | _commands("′prime …ldots ⋯cdots ⋮vdots ⋱ddots ‖| ∥| ⊤top †dagger ‡ddagger %% ## ∠angle △triangle ♯sharp"),
    "accent": _commands(
        "ˆhat \u0302hat ˜tilde \u0303tilde ¯bar ˉbar \u0304bar \u0305bar ˙dot \u0307dot ¨ddot \u0308ddot ˇcheck "
        "\u030ccheck ˘breve \u0306breve \u20d7vec \u0301acute \u0300grave \u030amathring"
    ),
    "radical": _commands("√sqrt"),
}
_SYMBOLS = {character: (kind, latex) for kind, table in _TABLES.items() for character, latex in table.items()}
_CHARACTERS = {latex: character for character, (_, latex) in reversed(_SYMBOLS.items())}
FUNCTIONS = frozenset(
    {"arccos", "arcsin", "arctan", "arg", "cos", "cosh", "cot", "coth", "csc", "deg", "det", "dim", "exp", "gcd", "hom"}
    | {"inf", "ker", "lg", "lim", "liminf", "limsup", "ln", "log", "max", "min", "Pr", "sec", "sin", "sinh", "sup"}
    | {"tan", "tanh"}
)

# Where a TeX font has no map to Unicode, a glyph whose name pdfium does not know arrives as its code. These are the
# codes of the encodings OMX, OMS and OML.
_EXTENSION_CODES = dict(
    enumerate(
        "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪|⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂"
        "∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√√"
    )
)
_EXTENSION_CODES |= {code + 0x7D: _EXTENSION_CODES[code] for code in range(0x46, 0x62)}  # newtx's operators
_ADOBE_PIECES = {chr(0xF8EB + n): piece for n, piece in enumerate("⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎪⎞⎟⎠⎤⎥⎦⎫⎬⎭")}  # in the private use area
_SYMBOL_CODES = dict(zip("!012678;?>bcdefghijkp\x1c\x1d", "→′∞∈\u0338↦∀∅⊥⊤⌊⌋⌈⌉{}⟨⟩|‖√≪≫", strict=True))
_SYMBOL_CODES |= zip("¼þðÞ½", "=+()[", strict=True)  # the publishers' copies of that font have these too
_ITALIC_CODES = {"`": "ℓ", "~": "\u20d7", "\x0f": "ϵ", '"': "ε", "'": "φ", "#": "ϑ", "%": "ϱ", "?": "⋆", "@": "∂"}
_ITALIC_CODES |= {":": ".", ";": ",", "=": "/"}


def is_piece(character: str) -> bool:
    """Whether it is part of a bracket that is too tall for one glyph."""
    return "⎛" <= character <= "⎭" or character in _ADOBE_PIECES


def character_of(token: str) -> str:
    """What a token of LaTeX prints, or nothing for a command that only arranges or styles."""
    return _CHARACTERS.get(token, "") if token.startswith("\\") else token


@lru_cache(256)
def is_maths_font(font: str) -> bool:
    return bool(_MATHS_FONT.search(font))


def is_tex_symbol_font(font: str) -> bool:
    return bool(_SYMBOL_FONT.search(font))


@lru_cache(256)
def hangs(font: str) -> bool:
    """Whether its glyphs hang from their origin, as TeX's large operators and brackets do."""
    return bool(_EXTENSION_FONT.search(font))


@lru_cache(256)
def has_variables(font: str) -> bool:
    """Whether each of its Latin letters is a symbol. An OpenType maths font spells names with them instead."""
    styled = _ITALIC_FONT.search(font) or any(pattern.search(font) for pattern, _ in _ALPHABETS)
    return is_maths_font(font) and bool(styled or hangs(font))


@lru_cache(4096)
def symbol(character: str, font: str, garbled: bool) -> tuple[Kind, str]:
    """For anything but a text font's letters and digits."""
    if hangs(font) and (garbled or character not in "()[]{}|"):
        character = _EXTENSION_CODES.get(ord(character), character)
    elif _SYMBOL_FONT.search(font) and character in _SYMBOL_CODES:
        character = _SYMBOL_CODES[character]
    elif _CODED_ITALIC.search(font) and character in _ITALIC_CODES:
        character = _ITALIC_CODES[character]
    elif garbled and character < "\u0370" and not (has_variables(font) and character.isalpha()):
        character = UNKNOWN
    character = _ADOBE_PIECES.get(character, character)
    alphabet = next((name for pattern, name in _ALPHABETS if pattern.search(font)), None)
    if character in _GREEK and alphabet == "boldsymbol":
        return "variable", f"\\{alphabet}{{{_GREEK[character]}}}"
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii() and character.isalpha():
        return "variable", f"\\{alphabet}{{{character}}}" if alphabet else character
    if unicodedata.decomposition(character).startswith("<font>"):
        plain, name = unicodedata.normalize("NFKC", character), unicodedata.name(character)
        plain = {"EPSILON": "ϵ", "PHI": "ϕ", "THETA": "ϑ"}.get(name.split()[-2], plain) if "SYMBOL" in name else plain
        latex = _SYMBOLS[plain][1] if plain in _SYMBOLS else plain
        style = next((command for words, command in _STYLES.items() if words in name), None)
        return "variable", f"\\{style}{{{latex}}}" if style else latex
    if is_maths_font(font) and (
        character == UNKNOWN or hangs(font) or unicodedata.category(character) in ("Cc", "Co", "Cn")
    ):
        return "mark", UNKNOWN
    return ("operator", character) if "\u2190" <= character <= "\u22ff" else ("word", character)
