"""zai-org/GLM-OCR: a small model that reads a page region by region."""

from pagerush.models.glm_ocr.model import GlmOcr

__all__ = ["GlmOcr"]
