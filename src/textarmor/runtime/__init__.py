"""Devices, precision and batching for every network."""
