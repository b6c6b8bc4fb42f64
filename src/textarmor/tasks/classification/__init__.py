"""Classification: each text has one class."""
