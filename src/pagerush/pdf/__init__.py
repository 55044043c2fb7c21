"""pdfium to words, drawings, fields, links and tags."""
