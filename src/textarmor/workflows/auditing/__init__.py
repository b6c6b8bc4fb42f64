"""The parts of an audit: its choice of attacks, its run, and what the rows add up to."""
