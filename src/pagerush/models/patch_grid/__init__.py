"""What GLM-OCR and Qwen3.5 share: an image keeps its shape as a grid of patches, and positions have three axes."""

from pagerush.models.patch_grid.model import PatchGridModel

__all__ = ["PatchGridModel"]
