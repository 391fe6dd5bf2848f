"""Signing in to a cloud with no stored key.

Credentials come only from the environment and the files that it names. No metadata service is ever asked for any.
"""
