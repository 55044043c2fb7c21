"""Running headers, footers, page numbers and watermarks. This is their only judge, for every way of reading."""

from pagerush.structure.running.judge import NEARBY, Judge, judged

__all__ = ["NEARBY", "Judge", "judged"]
