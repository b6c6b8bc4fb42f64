"""One file for each named attack. `attacks/catalogue.py` is their table."""
