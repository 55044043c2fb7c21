"""Words to lines, paragraphs, headings, lists and listings."""
