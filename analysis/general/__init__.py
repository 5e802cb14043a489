"""The family of every study that names none. The other families build on it."""
