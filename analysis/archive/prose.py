"""What an archive says of itself: its README, its methods paragraph and its Psych-DS description."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Any

from analysis.core.dataset import Dataset
from analysis.core.pipeline import Outcome
from analysis.core.sample import age_and_gender, left_out
from experiments.spreadsheets.columns import LEFT_OUT, Column

from .records import ParticipantRecord, PersonRecord, StudyRecord

SIMULATED = "SIMULATED DATA: nothing in this archive says anything about real people."
LEFT = {
    "active": "had not yet finished",
    "timed_out": "did not finish in time",
    "screened_out": "left by an early ending",
    "withdrawn": "withdrew their answers",
    "returned": "returned their submission",
    "rejected": "had their submission rejected",
    "erased": "had their answers erased",
}
README = """\
# {title}
{notice}
The data, materials and results of a study that was run with Credence {credence}, in the Psych-DS layout.
{people:,} people consented, and the results rest on {included:,}. People are named only by random pseudonyms.
{free_text}

| Path | Holds |
|---|---|
| `data/` | Everyone who consented. `included` marks the sample, and `exclusion_reason` names each rule |
| `documentation/` | The codebook, and a methods paragraph |
| `materials/` | Every version of the protocol |
| `preregistration/` | If one was locked: the file, whose SHA-256 is its hash, and every deviation from it |
| `results/` | Start with `report.html`. `exclusions.csv` says who was left out, and `provenance.json` how it was made |
| `records/` | The exact data that Credence reads back |
| `manifest.json` | A SHA-256 of each file except this one, the methods and `dataset_description.json` |

In CSV files, an apostrophe precedes any text that a spreadsheet would run as a formula or rewrite.

## Reproduce the estimates

With Credence installed, run this here. It needs no database, writes `reproduced/` and compares every estimate.

    python reproduce.py

The archived results used {libraries}.

## Restore the study

    credence restore PATH-OF-THE-ZIP
"""


def readme(study: StudyRecord, outcome: Outcome) -> str:
    libraries = outcome.provenance["libraries"]
    return README.format(
        title=_plain(outcome.data.protocol.title),
        notice=f"\n**{SIMULATED}**\n" if study.scope.simulated else "",
        credence=libraries["credence"],
        people=study.people,
        included=len(outcome.data.included),
        free_text="It includes free text, which may name people."
        if study.free_text
        else f"Free text is replaced by `{LEFT_OUT}`, and the column `typed` is blank.",
        libraries=", ".join(f"{name} {version}" for name, version in libraries.items()),
    )


def dataset_description(study: StudyRecord, outcome: Outcome, columns: Iterable[Column]) -> dict[str, Any]:
    protocol = outcome.data.protocol
    summary = f"Responses of {study.people:,} people, collected or imported with Credence."
    return {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": protocol.title + (" (simulated)" if study.scope.simulated else ""),
        "description": " ".join(filter(None, [SIMULATED if study.scope.simulated else summary, protocol.description])),
        "dateCreated": outcome.provenance["computed_at"],
        "inLanguage": protocol.language,
        "variableMeasured": [
            {"@type": "PropertyValue", "name": each.name, "description": each.label} for each in columns
        ],
    }


def methods(study: StudyRecord, outcome: Outcome, people: Iterable[PersonRecord]) -> str:
    """Only what the records show. Recruitment, ethics approval and hypotheses are the researcher's to add."""
    data, provenance = outcome.data, outcome.provenance
    analysed = set(data.people["participant"])
    rows = [person.participant for person in people if person.participant.pseudonym in analysed]
    sentences = [SIMULATED] * data.simulated + [*_arrivals(rows), *_sample(data), *_procedure(data, rows)]
    if others := study.people - len(rows):
        sentences.append(f"Another {_people(others)} took other versions of the protocol, which were not analysed.")
    if len(versions := provenance["versions"]) > 1:
        sentences.append(f"People took versions {_listed(versions)} of the protocol.")
    if provenance["pooled"]:
        sentences += [*provenance["pooled"], "They were analysed together."]
    sentences.append(
        f"The data were analysed with Credence {provenance['libraries']['credence']} "
        f"(protocol {provenance['protocol_hash'][:12]}, seed {provenance['seed']})."
    )
    return _plain(" ".join(sentences))


def _arrivals(rows: list[ParticipantRecord]) -> Iterator[str]:
    kinds = Counter(row.kind for row in rows)
    if days := sorted({row.started_at.date() for row in rows if row.kind == "live"}):
        first, last = (f"{day.day} {day:%B %Y}" for day in (days[0], days[-1]))
        when = f"On {first}" if first == last else f"Between {first} and {last}"
        yield f"{when}, {_people(kinds['live'])} consented to take part online."
    if kinds["imported"]:
        yield f"We imported the responses of {_people(kinds['imported'])}, which had been collected elsewhere."
    if kinds["simulated"]:
        yield f"We simulated {_people(kinds['simulated'])}."


def _sample(data: Dataset) -> Iterator[str]:
    rules = {rule.rule: rule.reason.rstrip(".") for rule in data.protocol.exclusions if rule.reason}

    def why(reason: str) -> str:
        words = (rules.get(rule, rule.replace("_", " ")) for rule in reason.split("; "))
        return f"who {LEFT[reason]}" if reason in LEFT else f"by an exclusion rule ({'; '.join(words)})"

    counts = left_out(data)["reason"].value_counts().sort_index()
    if len(counts):
        reasons = _listed(f"{count:,} {why(reason)}" for reason, count in counts.items())
        yield f"We left out {counts.sum():,}: {reasons}."
    else:
        yield "Nobody was left out."
    yield f"The analysed sample was {_people(len(data.included))}."
    yield age_and_gender(data)


def _procedure(data: Dataset, rows: list[ParticipantRecord]) -> Iterator[str]:
    protocol, included = data.protocol, set(data.included["participant"])
    if len(protocol.cells) > 1:
        factors = (f"{name} ({', '.join(map(str, levels))})" for name, levels in protocol.factors.items())
        sizes = data.included["cell"].value_counts().reindex(list(protocol.cells), fill_value=0)
        span = f"{sizes.min():,}" + (f" to {sizes.max():,}" if sizes.max() > sizes.min() else "")
        analysed = f", with {span} analysed in each" if sizes.sum() == len(included) else ""
        yield f"The design had {len(protocol.cells)} cells, formed by {_listed(factors)}{analysed}."
        if all(row.kind != "imported" for row in rows):
            yield "Each person was assigned to the least-filled cell, with ties broken at random."
    if len(data.trials):
        yield f"The sample gave {len(data.trials):,} trials."
    timed = [row for row in rows if row.pseudonym in included and row.kind != "imported"]
    if minutes := [(row.ended_at - row.started_at).total_seconds() / 60 for row in timed if row.ended_at]:
        yield f"The median time taken was {median(minutes):.1f} minutes."


def _people(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def _listed(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def _plain(text: str) -> str:
    """So that the protocol's words aren't read as Markdown."""
    return re.sub(r"([\\`*<>\[\]])", r"\\\1", " ".join(text.split()))
