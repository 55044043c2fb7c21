"""The tree of headings.

As a page is read, `with_cues` notes on its headings their type and what the outline and the tags say of them. Once all
are read, `with_heading_tree` settles from those notes which are headings, which is the title, and how they nest.
"""

from pagerush.structure.headings.cues import with_cues
from pagerush.structure.headings.tree import with_heading_tree

__all__ = ["with_cues", "with_heading_tree"]
