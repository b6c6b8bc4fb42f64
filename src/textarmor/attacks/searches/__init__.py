"""The searches. Each is a generator for one text, which works through its trial."""
