"""A study's plan: writing it, locking it, and holding the study to it."""
