"""The tree of headings.

The layout and the model only say which blocks stand out. As a page is read, `with_page_headings` adds the headings
that its outline and its tags declare, joins those that are one, and gives the page the title and the levels that it has
by itself. Once all are read, `HeadingTree` settles which lines are headings, and applies the same rules for the title
and the levels to them all.
"""

from pagerush.structure.headings.faces import body_face
from pagerush.structure.headings.page import with_page_headings
from pagerush.structure.headings.tree import HeadingTree

__all__ = ["HeadingTree", "body_face", "with_page_headings"]
