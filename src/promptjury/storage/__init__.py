"""The run history, and the formats in which runs are stored."""
