"""The cache folder, and the pipes of child processes."""
