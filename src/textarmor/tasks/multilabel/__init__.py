"""Multi-label classification: a text has any number of labels, each scored by itself."""
