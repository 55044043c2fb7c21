"""The text layer corrects the model's reading of a whole page. `page.corrected` does it."""
