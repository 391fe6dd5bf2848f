"""Checks an expression against JSON Schemas, before any model is called."""
