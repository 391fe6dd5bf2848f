"""Reads a manifest, and the files that it names, into suites."""
