"""Measures of a reader's Markdown against ground truth. They know nothing of pagerush, so all readers fare alike."""
