"""The life of a run: planning, running, resuming, estimating and merging."""
