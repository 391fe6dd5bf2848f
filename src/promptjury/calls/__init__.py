"""The one client for every model call, with its cache, journal, recordings and budget."""
