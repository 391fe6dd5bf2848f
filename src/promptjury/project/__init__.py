"""A project on disk or in git: its configuration, files, versions and plugins."""
