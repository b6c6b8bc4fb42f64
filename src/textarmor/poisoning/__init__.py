"""Ways to poison training data."""
