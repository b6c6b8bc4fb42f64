"""Which words decide, and how far that differs between models."""
