"""Jinja templates, styles, scripts and scaffolds, shipped as `promptjury.templates`."""
