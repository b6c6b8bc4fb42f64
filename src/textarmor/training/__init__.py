"""Fitting each architecture, with one loop for all networks."""
