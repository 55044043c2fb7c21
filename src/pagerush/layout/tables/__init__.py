"""Tables in the text layer."""

from pagerush.layout.tables.finding import find_tables

__all__ = ["find_tables"]
