import json
import re
from random import Random

import pytest

from analysis.core.members import Member, assemble
from analysis.core.pipeline import analyze
from analysis.core.pooling import Scope
from analysis.mock_trial.family import MockTrial
from experiments.errors import CredenceError
from experiments.protocol.loader import built_in, validate
from experiments.protocol.run import Run
from tests.mock_trials import NAMES

FAMILY = MockTrial()


def edited(name, *replacements):
    text = built_in(name).frozen
    for pattern, replacement in replacements:
        text, count = re.subn(pattern, replacement, text)
        assert count
    return validate(json.loads(text))


def simulated(protocol, people, **settings):
    rng, cells, runs = Random(1), list(protocol.cells.values()), {}
    for number in range(people):
        runs[f"p{number}"] = run = Run.start(protocol, cells[number % len(cells)], rng)
        list(FAMILY.respondent(rng, **settings).take(run))
    return runs


@pytest.mark.parametrize("name", NAMES)
def test_the_table_has_the_declared_columns_and_those_of_the_reference(name, shared):
    protocol = built_in(name)
    declared = [column.name for column in FAMILY.trial_columns(protocol)]
    assert not list(FAMILY.problems(protocol))
    assert list(FAMILY.trials(protocol, simulated(protocol, 2))) == list(FAMILY.trials(protocol, {})) == declared
    assert set((shared / "reference" / f"{name}.csv").read_text().split()[0].split(",")) <= set(declared)


def test_a_row_begins_with_the_first_answer_and_is_revealed_on_reaching_that_screen():
    protocol = built_in("mock-trial-4")
    run = Run.start(protocol, next(iter(protocol.cells.values())) | {"case_order": "daniel_first"}, Random(1))
    changes = {}
    for _ in FAMILY.respondent(Random(1)).take(run):
        rows = tuple(FAMILY.trials(protocol, {"p": run})[["trial", "case", "role_revealed"]].itertuples(False, None))
        changes.setdefault(rows, run.ending or run.current.screen.name)
    assert changes == {
        (): "read_case",
        ((1, "daniel", False),): "case_check",
        ((1, "daniel", True),): "role_revealed",
        ((1, "daniel", True), (2, "harriet", False)): "second_case_check",
        ((1, "daniel", True), (2, "harriet", True)): "role_revealed",
    }


@pytest.mark.parametrize("name", ["mock-trial-1", "mock-trial-4"])
def test_imported_people_get_the_same_rows_without_a_stored_order(name):
    protocol = built_in(name)
    runs = simulated(protocol, len(protocol.cells))
    imported = {key: Run(protocol, run.factors, {}, run.values, ending=run.ending) for key, run in runs.items()}
    assert FAMILY.trials(protocol, imported).equals(FAMILY.trials(protocol, runs))


def test_renamed_questions_keep_the_table_and_the_simulated_people():
    usual = built_in("mock-trial-2")
    renamed = edited("mock-trial-2", (r"\bpredicted_prosecution\b", "q1"), (r"\bprosecuting_guilty\b", "q2"))
    assert FAMILY.trials(renamed, simulated(renamed, 5)).equals(FAMILY.trials(usual, simulated(usual, 5)))


@pytest.mark.parametrize(
    ("replacement", "message"),
    [
        (('"measure":"observed_affect"', '"measure":null'), "`measure: observed_affect`"),
        (('"measure":"belief_after"', '"measure":null'), "`measure: belief_after`"),
        ((r'"role":\["defense"\]', '"role":["judge"]'), "must know which side each role is on"),
        (('"max":100.0', '"max":10'), "`belief_before` supplies belief_before, so it must be"),
        (('"method":"mean"', '"method":"sum"'), "`method: mean`"),
    ],
)
def test_what_the_analysis_could_not_use_is_named(replacement, message):
    assert message in next(FAMILY.problems(edited("mock-trial-3", replacement))).message


@pytest.mark.parametrize(("name", "sign"), [("mock-trial-2", 1), ("mock-trial-3", -1)])
def test_simulated_people_follow_the_account_that_is_set(name, sign):
    protocol = built_in(name)
    runs = simulated(protocol, 60, account="delta_rule", slope=0.02, shift=0, update_sd=0, ape=1.5, free_choice=0)
    table = FAMILY.trials(protocol, runs).query("0 < belief_after < 100")
    assert table["update"].to_numpy() == pytest.approx(sign * 0.02 * table["ape"].to_numpy())
    assert table["ape"].mean() > 0.8 and not any(run.exclusions() for run in runs.values())
    if name == "mock-trial-2":
        assert (table["affect_if_valid"] - table["affect_if_invalid"]).mean() > 3
        assert sum(run.value("defending_innocent", "harriet") > 5 for run in runs.values()) > 45
    else:
        assert table["free_choice"].mean() < 1.5


def test_someone_who_withdrew_from_an_unlike_version_is_no_part_of_attrition():
    protocol, other = built_in("mock-trial-2"), Run(built_in("mock-trial-3"), ending="withdrawn")
    members = [
        Member(name, "live", 2, "a", "finished", True, "", False, run) for name, run in simulated(protocol, 3).items()
    ]
    members.append(Member("gone", "live", 1, "b", "withdrawn", False, "", True, other))
    data = assemble(members, protocol, Scope(), slug="s", name="S", hashes={1: "", 2: ""}, pooled=[])
    assert {each.term: each.estimate for each in analyze(data).results.estimates}["attrition.n"] == 3


def test_simulated_people_drop_out_and_fail_checks():
    runs = simulated(built_in("mock-trial-4"), 60, drop_out=0.2, failed_checks=0.15).values()
    assert {run.ending for run in runs} == {"", "completed", "failed_comprehension"}
    assert len({each.rule for run in runs if run.finished for each in run.exclusions()}) == 3
    with pytest.raises(CredenceError, match=r"no effect beta\. They have: account"):
        FAMILY.respondent(Random(1), beta=1)
