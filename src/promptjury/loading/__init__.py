"""From a manifest, and the files that it names, to a Suite."""
