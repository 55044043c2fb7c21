"""baidu/Unlimited-OCR: SAM and CLIP towers, and a mixture-of-experts decoder whose attention slides."""

from pagerush.models.unlimited_ocr.model import UnlimitedOcr

__all__ = ["UnlimitedOcr"]
