"""granite-docling on MLX against the cpu back end's exact mode, which matches transformers."""

import mlx.core as mx
import pytest
from PIL import Image, ImageDraw, ImageFont

from pagerush.backends.cpu import CpuBackend
from pagerush.backends.mlx import MlxBackend
from pagerush.engine import Engine, Request
from pagerush.models import Message, load_model

TOKENS = 200
LINES = [
    "The harbour at Kelmouth was rebuilt between 1887 and 1893, after two winters of storms had broken the old wall.",
    "Its engineer, Marian Oakes, chose granite from a quarry 14 miles inland and brought it down by a narrow railway.",
    "Each block weighed about 3.5 tons, and a crew of twelve could set nine of them on a calm day at low water.",
    "The accounts show 41,260 pounds spent on stone, 8,915 on wages and 2,304 on timber, rope, coal and lamp oil.",
    "Herring boats returned in the spring of 1894, followed by colliers, grain ships and a weekly mail packet.",
    "By 1910 the town had doubled in size, with three chapels, a school, a bank and a reading room for sailors.",
    "Trade fell away once the main line reached the coast, and the last cargo of slate left the quay in October 1938.",
    "Today the basin shelters some sixty yachts, while the customs house serves as a museum of the fishing years.",
    "Visitors may walk the whole length of the pier, although the lighthouse is open only on Saturdays in summer.",
]


def strip():
    """Four times as wide as it is high, which gives the fewest tiles."""
    image = Image.new("RGB", (2048, 512), "white")
    ImageDraw.Draw(image).multiline_text((40, 40), "\n".join(LINES), "black", ImageFont.load_default(34), spacing=14)
    return image


def first_tokens(backend):
    model = load_model("granite-docling", backend, weights="bf16")
    prompt = model.prompt([Message("user", [strip(), model.page_prompt])])
    return Engine(model).generate(Request(prompt, max_tokens=TOKENS, draft="none")).tokens


@pytest.mark.slow
def test_mlx_reproduces_the_first_200_tokens():
    expected = first_tokens(CpuBackend())
    assert len(expected) == TOKENS
    assert first_tokens(MlxBackend(gpu=mx.is_available(mx.gpu), bfloat16=False)) == expected
