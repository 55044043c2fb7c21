"""One writer for each output format, and the names of their files."""
