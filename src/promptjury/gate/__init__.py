"""The verdict, the policy rules and the statistics: pure functions of a run's records."""
