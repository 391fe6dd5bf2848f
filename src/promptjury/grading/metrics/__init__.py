"""The built-in assertion types. The registry lists them, and imports each when it is first used."""
