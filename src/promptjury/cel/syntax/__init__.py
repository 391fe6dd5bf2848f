"""From text to a tree whose names and functions are resolved."""
