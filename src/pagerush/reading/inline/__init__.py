"""Links, bold, italics and code within a block's text."""
