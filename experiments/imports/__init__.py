"""Responses that were collected elsewhere: reading, matching and checking them.

    read_survey -> widen -> match_columns -> records -> ImportPreview

`experiments/exports/` starts these steps, and stores what they find.
"""
