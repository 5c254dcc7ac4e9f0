"""Plans, runs and checks a case."""
