"""Adapters, which open users' models."""
