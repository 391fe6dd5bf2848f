"""Dataset files to rows."""
