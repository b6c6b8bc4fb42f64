"""One folder for each command, and the skeleton that they share."""
