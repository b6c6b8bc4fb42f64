"""The names of the files that commands write."""

FIGURES = "result.json"
"""Holds a result's figures. It is written last, so a folder that has it is complete."""
RESULT_FILES = (FIGURES, "rows.jsonl", "report.html")
JUNIT = "junit.xml"
SUMMARY = "summary.md"
GATED_FILES = (*RESULT_FILES, JUNIT, SUMMARY)
"""The files of a command that can have gates, which are pass-or-fail checks for CI."""

MANIFEST = "textarmor.json"
"""Says what kind of model a folder holds."""
WEIGHTS = "model.safetensors"
GUARD_FIELDS = "guard.json"
GUARD_ARRAYS = "guard.safetensors"
TRANSFORMER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
PARTS = "textarmor-parts"
"""Holds a numbered model folder for each partition."""

AUDITS = "audits"
"""Holds an output folder for each version of a hardened model."""
AUDITED_VERSIONS = ("standard", "hardened", "guarded", "threshold")

REMOVED = "removed.csv"
"""Holds the rows that a scan left out of the cleaned data."""
SUSPECTS = "suspects.csv"
"""Holds the rows that a scan kept, but that need a review."""
CELLS = "cells.csv"
"""Holds one row for each cell of a study."""
DEMO_DATA = ("train.csv", "test.csv", "poisoned.csv", "triggered.csv")

STATE = ".textarmor"
"""Holds the lock, the list of the files that we wrote, and the finished work for a rerun."""
