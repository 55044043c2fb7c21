"""The Python API: files in, Documents out."""

from pagerush.conversion.converter import Converter, convert
from pagerush.conversion.events import FileFinished, FileStarted

__all__ = ["Converter", "FileFinished", "FileStarted", "convert"]
