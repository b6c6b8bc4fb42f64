"""`python -m textarmor` is the command."""

from textarmor.cli.main import main

if __name__ == "__main__":
    main()
