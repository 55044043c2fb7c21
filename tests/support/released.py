"""A page with every kind of block, and the fields of JSON as facts that the tests of a release compare."""

from support.pdfs import image, lines, pdf
from support.scripted import element, page
from support.tiny import noise

# A scan's hidden layer, which does not correct the reply: a sound one would remove the blocks that the page lacks.
# It has a word that the reply spells otherwise, and a line that the reply leaves out.
_LAYER = [
    "Hives Bees Summer Honey is made from the nectar of many flowers",
    "First Done Name Ada Call now Month Yield Weights Weighed wet",
    "This whole sentence was never read by anybody at all",
]
PDF = pdf(image(0, 0, 200, 100, noise(400, 200)) + lines(10, 20, _LAYER, 5, leading=20, mode=3), size=(200, 100))
# A running header and a page number need other pages for their proof.
_BODIES = ("Clover flowers in June.", "Limes follow it in July.", "Heather ends the season.")
BOOK = pdf(
    *(
        lines(72, 40, ["Hives"]) + lines(72, 200, [body]) + lines(300, 760, [str(n)])
        for n, body in enumerate(_BODIES, 1)
    )
)
REPLY = page(
    element("page_header", "Hives"),
    element("title", "Bees"),
    element("section_header_level_1", "Summer"),
    element("text", "Honey is made from the nectar of many flavours"),
    f"<ordered_list>{element('list_item', 'First')}</ordered_list>",
    element("checkbox_selected", "Done"),
    f"<inline>{element('text', 'Call')}{element('code', '<_Python_>now()')}</inline>",
    element("code", "<_Python_>print(1)"),
    element("formula", "x^{2}"),
    element("otsl", f"<ched>Month<ched>Yield<nl><fcel>1<fcel>2<nl>{element('caption', 'Weights')}"),
    "<picture><loc_300><loc_0><loc_500><loc_500><logo></picture>",
    element("footnote", "Weighed wet"),
    element("page_footer", "7"),
)

_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def fields(value, path):
    """Each field's path, and again with its type unless it is null. An array's item goes by its label, if any."""
    yield path
    if value is not None:
        yield f"{path}: {_TYPES[type(value)]}"
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from fields(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[{item.get('label', '') if path.endswith('.blocks') else ''}]")
