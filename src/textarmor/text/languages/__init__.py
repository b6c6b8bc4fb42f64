"""One file for each language, and their table."""
