"""The user's own code: applications as targets, and the functions and commands that a suite names.

`command.py`, `http.py` and `python.py` are named for a provider's `type`, and each calls its class `PROVIDER`.
"""
