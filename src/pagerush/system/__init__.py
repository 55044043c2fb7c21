"""The cache folder, and what child processes need."""

RENDER_SECONDS = 120.0  # for opening a PDF or rendering one page. Dense maps take tens of seconds.
