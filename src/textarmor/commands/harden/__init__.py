"""The `harden` command."""
