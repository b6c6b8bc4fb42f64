"""The models that we train ourselves."""
