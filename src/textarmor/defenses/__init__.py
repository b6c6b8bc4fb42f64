"""DUAL-ARMOR: its training objective, its sanitiser and its guard."""
