"""What every layer needs: problems, JSON values, limits and files."""

VERSION = "0.1.0"
