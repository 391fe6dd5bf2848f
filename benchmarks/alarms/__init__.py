"""How often the regression gate raises an alarm, with and without cause."""
