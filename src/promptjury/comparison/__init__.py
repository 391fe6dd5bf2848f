"""Comparing a change with its baseline: finding the base, pairing the cases and choosing what to sample."""
