"""`python -m nematus COMMAND`."""

from nematus.cli.launcher import main

if __name__ == "__main__":
    main()
