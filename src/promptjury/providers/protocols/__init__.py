"""The wire protocols. Each turns a Request into a body, and the body that comes back into a Reply. None does I/O."""
