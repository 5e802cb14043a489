"""Numbers and words as people type them, for both protocols and spreadsheets. No Django here."""
