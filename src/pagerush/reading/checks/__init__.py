"""Checks of a reading against the text layer and the ink."""
