"""`python -m clustervet` is the command."""

from clustervet.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
