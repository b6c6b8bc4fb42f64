"""Models behind a URL: one shared client, and one file for each wire format."""
