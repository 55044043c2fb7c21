"""A font with one empty glyph, which stands for any character of any script."""

import io
from functools import cache

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Dictionary, Name

WIDTH, ASCENT, DESCENT = 0.5, 0.8, 0.2  # of the font's size
_UNITS = 1000
_BOX = [0, round(-DESCENT * _UNITS), round(WIDTH * _UNITS), round(ASCENT * _UNITS)]
_NAME = "PagerushInvisible"
_MOST_CODES = 0xFFFF
_MAP_ENTRIES = 100  # the most that one section of a CMap may hold


class InvisibleFont:
    """Characters get their codes as they come, and `finish` tells readers what those mean."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._codes: dict[str, int] = {}
        self.object = pdf.make_indirect(Dictionary(Type=Name.Font))

    def encode(self, text: str) -> str:
        """As a hexadecimal string. A character is left out if every code is taken."""
        for character in text:
            if len(self._codes) < _MOST_CODES:
                self._codes.setdefault(character, len(self._codes) + 1)
        return "<" + "".join(f"{self._codes[character]:04X}" for character in text if character in self._codes) + ">"

    def finish(self) -> bool:
        """Whether the font is used at all."""
        if not self._codes:
            return False
        stream, name = self._pdf.make_stream, Name("/" + _NAME)
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=name,
            Flags=4,
            FontBBox=_BOX,
            ItalicAngle=0,
            Ascent=_BOX[3],
            Descent=_BOX[1],
            CapHeight=_BOX[3],
            StemV=80,
            FontFile2=stream(_font_file(), Length1=len(_font_file())),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=name,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=self._pdf.make_indirect(descriptor),
            DW=_BOX[2],
            CIDToGIDMap=stream(b"\0\1" * (len(self._codes) + 1)),
        )
        font = self.object
        font.Subtype, font.BaseFont, font.Encoding = Name.Type0, name, Name("/Identity-H")
        font.DescendantFonts = [self._pdf.make_indirect(glyphs)]
        font.ToUnicode = stream(self._meanings())
        return True

    def _meanings(self) -> bytes:
        pairs = [f"<{code:04X}> <{text.encode('utf-16-be', 'replace').hex()}>" for text, code in self._codes.items()]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <FFFF> endcodespacerange",
        ]
        for start in range(0, len(pairs), _MAP_ENTRIES):
            section = pairs[start : start + _MAP_ENTRIES]
            lines += [f"{len(section)} beginbfchar", *section, "endbfchar"]
        return "\n".join([*lines, "endcmap CMapName currentdict /CMap defineresource pop end end"]).encode()


@cache
def _font_file() -> bytes:
    # A diagonal covers nothing, and gives the glyph the bounds by which pdfium selects text.
    pen = TTGlyphPen(None)
    pen.moveTo(tuple(_BOX[:2]))
    pen.lineTo(tuple(_BOX[2:]))
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "any": pen.glyph()}
    builder = FontBuilder(_UNITS)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (_BOX[2], 0)))
    builder.setupHorizontalHeader(ascent=_BOX[3], descent=_BOX[1])
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular"})
    builder.setupPost()
    builder.updateHead(created=0, modified=0)
    file = io.BytesIO()
    builder.save(file)
    return file.getvalue()
