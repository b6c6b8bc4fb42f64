"""The engine, its search, and the attacks that run on it."""
