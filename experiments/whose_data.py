"""Whose data: every page, command and API call that takes `data` takes one of the names in DATA."""

REAL = ("live", "imported")
PARTICIPANT_KINDS = (*REAL, "simulated", "preview")
DATA = {"real": REAL} | {kind: (kind,) for kind in PARTICIPANT_KINDS}
"""The kinds of participant that each name stands for. No name mixes real people with tests."""
ANALYSABLE = tuple(name for name in DATA if name != "preview")
