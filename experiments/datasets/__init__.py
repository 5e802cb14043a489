"""Bringing a file of responses into a study: from Python, and as jobs. The steps are in `experiments/imports/`."""
