"""Checking pictures, sound and video, making them fit for participants, and adding them to a protocol."""
