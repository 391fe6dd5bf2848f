"""Fitting an output schema to what each API enforces. A reply is still checked against the schema as it was written."""
