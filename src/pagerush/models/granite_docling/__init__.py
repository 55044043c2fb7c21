"""granite-docling: an Idefics3 model that reads a page in tiles and writes DocTags."""

from pagerush.models.granite_docling.model import GraniteDocling

__all__ = ["GraniteDocling"]
