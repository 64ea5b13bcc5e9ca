"""`python -m clustervet` is the command."""

from clustervet.cli import script

if __name__ == "__main__":
    script()
