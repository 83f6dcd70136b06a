"""Text and pictures from PDF, office and e-book files. One file a format."""
