"""Researchers: the first account on a server, and the team of each study."""
