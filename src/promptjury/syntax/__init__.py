"""YAML and JSON text to values that remember where they were written."""
