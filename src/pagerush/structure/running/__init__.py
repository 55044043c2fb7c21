"""Running headers, footers, page numbers and watermarks. This is their only judge, for every way of reading."""

from pagerush.structure.running.judge import Judge, judged

__all__ = ["Judge", "judged"]
