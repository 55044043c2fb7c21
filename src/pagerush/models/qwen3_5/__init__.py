"""Qwen3.5's dense vision models, and OCR fine-tunes of them such as moganai/MoganOCR-TR."""

from pagerush.models.qwen3_5.model import Qwen

__all__ = ["Qwen"]
