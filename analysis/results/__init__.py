"""Between the database and the analysis: reading a study, and keeping its results."""
