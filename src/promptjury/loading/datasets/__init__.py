"""Reads dataset files into rows."""
