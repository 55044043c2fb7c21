"""The second reader: tesseract's words as the text layer of a scan."""
