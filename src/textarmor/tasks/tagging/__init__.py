"""Tagging: each text has entities, which are typed spans of it."""
