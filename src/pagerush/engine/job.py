"""The first release's home of `check_draft`."""

from pagerush.engine.request import check_draft as check_draft
