"""The cache folder, and worker processes, which know nothing of what they run."""

RENDER_SECONDS = 120.0  # for opening a PDF or rendering one page. Dense maps take tens of seconds.
