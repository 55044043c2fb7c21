"""An output folder: its results, and the stored pages from which a run resumes."""
