"""A life-event study as Qualtrics would give it. The people are made up; the shape is that of real downloads."""

import csv
import io
import json
import zipfile
from random import Random

from experiments.protocol.loader import built_in

EVENTS = built_in("life-events").items["event"]
LOOP = list(EVENTS)[::-1]  # Loop and merge has its own order, which only the wording gives away.
QUESTIONS = {
    "risk_before": ("Q2", "QID7", "What is the chance that\nthis will happen to you?"),
    "base_rate_estimate": ("Q3", "QID8", "What is the chance that this will happen to the average person?"),
    "risk_after": ("Q4", "QID9", "Knowing this, what is the chance that it will happen to you?"),
}
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
SECRETS = ["192.0.2.77", "Lovelace", "ada@example.org", "51.4779", "Ada Byron", "byron@example.org"]
ORDERS = {"FL_41|FL_42": "own_first", "FL_42|FL_41": "average_first"}


def people(count):
    rng = Random(count)
    return [
        {name: {event: rng.randint(2, 99) for event in EVENTS} for name in QUESTIONS}
        | {f"outlook_{n}": rng.randint(0, 4) for n in range(1, 11)}
        | {"attention": 77, "age": rng.randint(18, 80)}
        for _ in range(count)
    ]


def records(sent, numeric=False):
    """Three header records, a preview, and then the people. Odd ones met the average person's question first."""
    columns = [
        ("StartDate", "Start Date", {"ImportId": "startDate", "timeZone": "America/Denver"}, "2024-01-31 10:00:00"),
        ("Status", "Response Type", "status", "0" if numeric else "IP Address"),
        ("IPAddress", "IP Address", "ipAddress", SECRETS[0]),
        ("Finished", "Finished", "finished", "1" if numeric else "True"),
        ("ResponseId", "Response ID", "_recordId", lambda n, _: f"R_{n:015}"),
        ("RecipientLastName", "Recipient Last Name", "recipientLastName", SECRETS[1]),
        ("RecipientEmail", "Recipient Email", "recipientEmail", SECRETS[2]),
        ("LocationLatitude", "Location Latitude", "locationLatitude", SECRETS[3]),
        ("DistributionChannel", "Distribution Channel", "distributionChannel", "anonymous"),
        ("0_intro", "Please type your full name", "QID2_TEXT", SECRETS[4]),
        ("Q9", "How can we reach you?", "QID3_TEXT", SECRETS[5]),
    ]
    for number, event in enumerate(LOOP, start=1):
        for name, (tag, key, text) in QUESTIONS.items():
            wording = f"{EVENTS[event]['text']} - {text}"
            columns.append((f"{number}_{tag}", wording, f"{number}_{key}_TEXT", lambda _, p, q=name, e=event: p[q][e]))
    for n in range(1, 11):
        wording, code = f"How much do you agree with each statement? - {n}", range(1, 6) if numeric else AGREEMENT
        columns.append((f"Q6_{n}", wording, f"QID11_{n}", lambda _, p, n=n, code=code: code[p[f"outlook_{n}"]]))
    columns += [
        ("Q5", "To show that you are reading each question,\r\ntype the number 77.", "QID10_TEXT", "77"),
        ("Q5", built_in("life-events").asked["age"].question.label, "QID12_TEXT", lambda _, p: p["age"]),
        (
            "FL_24_DO_FL_41",
            "FL_24 - Display Order - FL_41",
            {"ImportId": "FL_24_DO", "choiceId": "FL_41"},
            lambda n, _: 1 + n % 2,
        ),
        (
            "FL_24_DO_FL_42",
            "FL_24 - Display Order - FL_42",
            {"ImportId": "FL_24_DO", "choiceId": "FL_42"},
            lambda n, _: 2 - n % 2,
        ),
    ]
    names, wordings, keys, cells = zip(*columns, strict=True)
    keys = [json.dumps(key if isinstance(key, dict) else {"ImportId": key}, separators=(",", ":")) for key in keys]
    rows = [[cell(n, person) if callable(cell) else cell for cell in cells] for n, person in enumerate(sent)]
    preview = [*rows[0]]
    preview[1], preview[4], preview[8] = "1" if numeric else "Survey Preview", "R_preview", "preview"
    return [names, wordings, keys, preview, *rows]


def download(sent, form="csv", numeric=False):
    rows, text, binary = records(sent, numeric), io.StringIO(), io.BytesIO()
    if form == "xlsx":
        import openpyxl

        book = openpyxl.Workbook()
        for row in rows[:2] + rows[3:]:  # The workbook has no record of ImportIds.
            book.active.append(row)
        book.save(binary)
        return binary.getvalue()
    csv.writer(text, delimiter="\t" if form == "tsv" else ",").writerows(rows)
    if form == "zip":
        with zipfile.ZipFile(binary, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("Risks_January 31, 2024_10.00.csv", text.getvalue())
        return binary.getvalue()
    return text.getvalue().encode("utf-16" if form == "tsv" else "utf-8")
