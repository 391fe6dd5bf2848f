"""Plans a run, makes its calls, grades them and compares them with a baseline."""
