"""The tree of headings.

As a page is read, `with_page_headings` adds those that its outline and its tags declare, and sets the levels that the
page alone can tell. Once all are read, `HeadingTree` settles from their lines which are headings, which is the
title, and how they nest.
"""

from pagerush.structure.headings.faces import body_face
from pagerush.structure.headings.page import with_page_headings
from pagerush.structure.headings.tree import HeadingTree

__all__ = ["HeadingTree", "body_face", "with_page_headings"]
