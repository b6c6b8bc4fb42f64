"""The `poison` command."""
