"""The parts of a study: its file, its cells, and what they add up to."""
