"""A study as a whole, from its creation to its deletion."""
