"""How fast promptjury is, and how much memory it takes, as whole processes."""
