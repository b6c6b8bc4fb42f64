"""Words, languages, and the helper models that read them."""
