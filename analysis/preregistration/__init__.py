"""A study's preregistration: writing it, locking it, and holding the study to it."""
