"""Small Qualtrics downloads and the protocols that they go into."""

import csv
import io
import json

from experiments.protocol.loader import parse_protocol
from experiments.studies import lifecycle

OWN = [("Status", "Response Type", "status"), ("ResponseId", "Response ID", "_recordId")]


def download(columns, *people, status="IP Address"):
    """Each column is its name and wording, and perhaps its ImportId."""
    described = OWN + [(*column, f"QID{number}")[:3] for number, column in enumerate(columns)]
    names, wordings, keys = zip(*described, strict=True)
    rows = [[status, f"R_{number}", *cells] for number, cells in enumerate(people)]
    csv.writer(out := io.StringIO()).writerows(
        [names, wordings, [json.dumps({"ImportId": key}) for key in keys], *rows]
    )
    return out.getvalue().encode()


def asking(*questions):
    screen = {"screen": "ask", "title": "Questions", "questions": questions}
    document = {"format": 1, "title": "Asking", "minutes": 2, "consent": {"text": "Hello"}, "flow": [screen]}
    return lifecycle.create_study(parse_protocol(json.dumps(document)), "asking")
