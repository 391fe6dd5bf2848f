"""One module a table. Each has a TITLE, a NOTE, its COLUMNS, and ROWS: by name, a function from a Bench to cells."""
