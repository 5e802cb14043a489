"""Joining each row of a later wave's file to the person who took the earlier wave."""

from experiments.errors import CredenceError
from experiments.models import Participant, Study
from experiments.participation import returners
from experiments.privacy.wave_ids import earlier_pseudonyms
from experiments.spreadsheets import CellErrors

from .records import Reason, Record, Skipped

AT_ONCE = 500


def joined(study: Study, records: list[Record], batch: str, filename: str) -> tuple[list[Record], list[Skipped]]:
    """The records of people who may take this wave, each with their pseudonym, condition and earlier answers."""
    if not (study.follows_id and records):
        return records, []
    known = earlier_pseudonyms(study, (each for record in records for each in (record.id, record.person)), batch)
    earlier = Participant.objects.real().filter(study=study.follows_id)
    everyone, invited = (set(each.values_list("pseudonym", flat=True)) for each in (earlier, study.invited()))
    found, skipped, problems = dict[str, Record](), [], []
    for record in records:
        # The earlier study's own export names people by pseudonym.
        ids = (record.person, record.id)
        names = next(filter(None, (known.get(each) or {each} & everyone for each in ids)), set())
        if not (names := names & invited or (names & everyone if record.withdrew else set())):
            skipped.append(Skipped(record.row.number, Reason.NOT_INVITED))
        elif len(names) > 1:
            problems.append(f"row {record.row.number}: several people in the earlier wave have this ID")
        elif (first := found.setdefault(names.pop(), record)) is record:
            continue
        elif first.row.cells == record.row.cells:
            skipped.append(Skipped(record.row.number, Reason.DUPLICATE, f"of row {first.row.number}"))
        else:
            problems.append(f"rows {first.row.number} and {record.row.number} are the same person. Delete one")
    if not (found or problems):
        raise CredenceError(
            f"Nobody in {filename} is among the earlier wave's included people. The file needs a column with the IDs "
            "that they had there, or their pseudonyms. Choose it as the ID column, or name it as the map's `id`."
        )
    problems += _bring(study, found)
    if problems:
        raise CellErrors(filename, problems)
    return list(found.values()), skipped


def _bring(study: Study, records: dict[str, Record]) -> list[str]:
    protocol, names, problems = study.protocol, list(records), []
    for first in range(0, len(names), AT_ONCE):
        for name, returner in returners.among(study, names[first : first + AT_ONCE]).items():
            record, kept = records[name], returner.factors(protocol)
            # Which level is the right one isn't said, since the study may be blind.
            problems += [
                f"row {record.row.number}: the {factor} isn't the one that this person had in the earlier wave"
                for factor, level in kept.items()
                if record.factors.get(factor, level) != level or level not in protocol.factors[factor]
            ]
            record.pseudonym, record.earlier = name, returner.answers(protocol)
            record.factors |= kept
    return problems
