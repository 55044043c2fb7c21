"""PDFs that tests write for themselves.

    page = read(pdf(text(72, 100, "Title", size=18, font="Helvetica-Bold") + rule(72, 106, 300, 106)))

Each drawing function returns a piece of a page, and pieces add up. Places are points from the top left corner of a
page, and `read` renders at 144 dpi, so a point is two pixels. Colours are 0xRRGGBB.
"""

import io
import math
import zlib
from dataclasses import dataclass, field

import pikepdf
from pikepdf import Dictionary, Name
from PIL import Image

from pagerush.pages import open_source

LETTER = (612, 792)
BLACK, WHITE = 0x000000, 0xFFFFFF


@dataclass(frozen=True)
class Drawing:
    """Operators, for a page whose origin is at its top left and whose y runs upward, with what they use."""

    content: str = ""
    resources: dict = field(default_factory=dict)  # (kind, name) to a function of the document
    annotations: tuple = ()  # (box, entries)

    def __add__(self, other):
        return Drawing(
            f"{self.content}\n{other.content}", self.resources | other.resources, self.annotations + other.annotations
        )

    def __radd__(self, other):
        """So that `sum` works."""
        return self if other == 0 else NotImplemented


def text(x, y, string, size=12, font="Helvetica", colour=BLACK, *, angle=0, mode=0, spacing=0, reads=None):
    """A line whose baseline starts at (x, y), in one of the 14 standard fonts. `angle` is clockwise.

    The fonts show Windows-1252 only. `reads` maps a shown character to what the text layer says that it is, which
    gives any script: `text(72, 72, "ab", reads={"a": "ש", "b": "ל"})`.
    """
    name = f"{font}-{zlib.crc32(repr(reads).encode())}"
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    content = (
        f"q BT /{name} {size} Tf {_colour(colour)} {mode} Tr {spacing} Tc "
        f"{cos:f} {-sin:f} {sin:f} {cos:f} {x:f} {-y:f} Tm <{string.encode('cp1252').hex()}> Tj ET Q"
    )
    return Drawing(content, {("Font", name): lambda document: _font(document, font, reads)})


def lines(x, y, strings, size=12, leading=None, **style):
    """Lines one below the other, the first with its baseline at y."""
    return sum(text(x, y + n * (leading or 1.2 * size), line, size, **style) for n, line in enumerate(strings))


def rule(x0, y0, x1, y1, width=0.5, colour=BLACK):
    return Drawing(f"q {_colour(colour)} {width} w {x0:f} {-y0:f} m {x1:f} {-y1:f} l S Q")


def box(left, top, right, bottom, colour=BLACK, *, filled=True):
    return Drawing(f"q {_colour(colour)} 0.5 w {_rectangle(left, top, right, bottom)} {'f' if filled else 'S'} Q")


def image(left, top, right, bottom, picture=None):
    """A PIL image, or a grey gradient, stretched over the box."""
    picture = (picture or Image.linear_gradient("L")).convert("RGB")
    data = picture.tobytes()
    entries = {"Subtype": Name.Image, "ColorSpace": Name.DeviceRGB, "BitsPerComponent": 8}
    name = f"I{zlib.crc32(data)}"

    def make(document):
        return document.make_stream(data, Width=picture.width, Height=picture.height, **entries)

    return Drawing(f"q {right - left} 0 0 {bottom - top} {left} {-bottom} cm /{name} Do Q", {("XObject", name): make})


def within(before, drawing, after="Q", resources=None):
    """A drawing between raw operators, such as `within("/Artifact BMC", drawing, "EMC")`."""
    return Drawing(before, resources or {}) + drawing + Drawing(after)


def clipped(left, top, right, bottom, drawing):
    return within(f"q {_rectangle(left, top, right, bottom)} W n", drawing)


def translucent(opacity, drawing):
    name = f"G{opacity}"
    state = {("ExtGState", name): lambda document: Dictionary(ca=opacity, CA=opacity)}
    return within(f"q /{name} gs", drawing, resources=state)


def form(drawing, x=0, y=0, scale=1):
    """A drawing as a form XObject, scaled about the top left corner and then moved by (x, y)."""
    name = f"X{zlib.crc32(drawing.content.encode())}"

    def make(document):
        entries = {"Subtype": Name.Form, "BBox": [0, -9999, 9999, 0], "Resources": _resources(document, drawing)}
        return document.make_stream(drawing.content.encode("latin-1"), **entries)

    return Drawing(f"q {scale} 0 0 {scale} {x} {-y} cm /{name} Do Q", {("XObject", name): make})


def annotation(left, top, right, bottom, subtype, **entries):
    """With the subtype "Widget", a form's field."""
    return Drawing(annotations=(((left, top, right, bottom), {"Subtype": Name("/" + subtype), "F": 4} | entries),))


def pdf(*pages, size=LETTER, rotate=0, edit=None):
    """The bytes of a file with one page for each drawing. `edit` gets the pikepdf document before it is saved."""
    document, fields = pikepdf.new(), []
    for drawing in pages:
        page = document.add_blank_page()
        page.MediaBox, page.Rotate = [0, 0, *size], rotate
        page.Resources = _resources(document, drawing)
        page.Contents = document.make_stream(f"1 0 0 1 0 {size[1]} cm {drawing.content}".encode("latin-1"))
        page.Annots = [
            document.make_indirect(Dictionary(Rect=[left, size[1] - bottom, right, size[1] - top], **entries))
            for (left, top, right, bottom), entries in drawing.annotations
        ]
        fields += [entry for entry in page.Annots if entry.Subtype == Name.Widget]
    if fields:
        fonts = Dictionary(Font=Dictionary(Helv=_font(document, "Helvetica", None)))
        document.Root.AcroForm = Dictionary(Fields=fields, DR=fonts, DA="/Helv 10 Tf 0 g")
    if edit:
        edit(document)
    buffer = io.BytesIO()
    document.save(buffer, static_id=True)
    return buffer.getvalue()


def read(file, number=1, dpi=144):
    """A page with its words and graphics."""
    with open_source(file) as source:
        return source.with_words(source.page(number, dpi))


def _colour(colour):
    channels = " ".join(f"{channel / 255:f}" for channel in colour.to_bytes(3, "big"))
    return f"{channels} rg {channels} RG"


def _rectangle(left, top, right, bottom):
    return f"{left:f} {-bottom:f} {right - left:f} {bottom - top:f} re"


def _resources(document, drawing):
    kinds = {}
    for (kind, name), make in drawing.resources.items():
        kinds.setdefault("/" + kind, {})["/" + name] = document.make_indirect(make(document))
    return Dictionary(kinds)


def _font(document, name, reads):
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name("/" + name))
    if name not in ("Symbol", "ZapfDingbats"):
        font.Encoding = Name.WinAnsiEncoding
    if reads:
        pairs = " ".join(f"<{k.encode('cp1252').hex()}> <{v.encode('utf-16-be').hex()}>" for k, v in reads.items())
        font.ToUnicode = document.make_stream(f"begincmap {len(reads)} beginbfchar {pairs} endbfchar endcmap".encode())
    return font
