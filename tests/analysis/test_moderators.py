"""Factors, columns of materials and covariates reach every trials table."""

from random import Random

import pytest

from analysis.core.family import family_of
from analysis.core.trial_files import dataset_from_file
from experiments.protocol.loader import as_document, built_in, validate
from experiments.protocol.moderators import moderators, trial_columns, trials_table
from experiments.protocol.prelaunch import check
from experiments.protocol.run import Run


def asking(name):
    question = {"name": f"q_{name}", "type": "number", "label": "How much?", "min": 1, "max": 9, "measure": name}
    return {"screen": f"ask_{name}", "questions": [question]}


def extended(name):
    document = as_document(built_in(name))
    document["factors"]["stress"] = ["threat", "none"]
    (rows,) = document["materials"].values()
    for number, row in enumerate(rows):
        row |= {"domain": "ab"[number % 2], "severity": number}
    next(node for node in document["flow"] if "loop" in node)["flow"].append(asking("vividness"))
    document["flow"].append(asking("worry"))
    return validate(document)


def taken(protocol):
    rng = Random(0)
    runs = {f"p{n}": Run.start(protocol, cell, rng) for n, cell in enumerate(protocol.cells.values())}
    for run in runs.values():
        list(family_of(protocol).respondent(rng).take(run))
    return runs


@pytest.mark.parametrize("name", ["life-events", "mock-trial-4"])
def test_they_are_in_the_table_and_come_back_from_a_file(name, tmp_path):
    protocol = extended(name)
    runs, item = taken(protocol), family_of(protocol).item_column
    table = trials_table(protocol, runs)
    assert not check(protocol).errors
    assert list(table) == [column.name for column in trial_columns(protocol)]
    assert "text" not in table
    for row in table.to_dict("records"):
        run, listed = runs[row["participant"]], protocol.items[item][row[item]]
        assert (row["stress"], row["worry"]) == (run.factors["stress"], run.values["q_worry"])
        assert (row["vividness"], row["domain"]) == (run.values["q_vividness"][row[item]], listed["domain"])

    saved = table.drop(columns="domain").rename(columns={"severity": f"{item}.severity"})
    saved.assign(stress=table["stress"].str.upper()).to_csv(tmp_path / "trials.csv", index=False)
    names = ["stress", "worry", "vividness", "domain", "severity"]
    assert dataset_from_file(protocol, tmp_path / "trials.csv").trials[names].to_dict() == table[names].to_dict()


def test_a_factor_that_only_reverses_an_order_counterbalances():
    found = {each.name for each in moderators(extended("mock-trial-4")) if each.counterbalances}
    assert found == {"case_order", "prediction_order"}
