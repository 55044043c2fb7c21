"""Where tesseract's words and the model's differ, which are written."""
