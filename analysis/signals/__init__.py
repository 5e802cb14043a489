"""Studies with a prior, signals of known strength, and a belief after each. No Django."""
