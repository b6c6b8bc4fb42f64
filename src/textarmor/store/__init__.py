"""Atomic writes, locks and resumable work."""
