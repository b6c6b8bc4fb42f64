"""Clean-label backdoors: marks that do not belong in the text, and travel with one class."""
