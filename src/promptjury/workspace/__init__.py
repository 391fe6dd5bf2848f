"""Files to Suite: manifests, refs, datasets, source positions and diagnostics."""
