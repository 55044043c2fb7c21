"""The text layer to blocks, and what it cannot give."""
