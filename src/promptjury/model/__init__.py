"""Plain data: suites, transcripts and the records of a run."""
