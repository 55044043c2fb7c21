"""Markdown documents are typeset by three producers, converted back, and compared with their sources."""
