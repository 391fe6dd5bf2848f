"""Answers a shop's customers from its handbook."""
