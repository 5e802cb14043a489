import json

import pyreadstat
import pytest
from python_calamine import CalamineWorkbook

from experiments.protocol.loader import as_document, validate
from experiments.studies import lifecycle
from tests import surveys
from tests.surveys import file, rows, take_part

FIRST = {"min": 1, "max": 5, "labels": {1: "Disagree", 5: "Agree"}}
LATER = {
    "reversed": {"min": 1, "max": 5, "labels": {1: "Agree", 5: "Disagree"}},
    "shortened": {"min": 1, "max": 3, "labels": {1: "Disagree", 3: "Agree"}},
}


def asking(scale):
    document = as_document(surveys.protocol())
    document["flow"].append(
        {"screen": "view", "questions": [{"name": "view", "type": "scale", "label": "So?", **scale}]}
    )
    return validate(document)


@pytest.fixture(params=LATER)
def relabelled(request, owner):
    study = lifecycle.create_study(asking(FIRST), "views", by=owner)
    lifecycle.move(study, "open")
    take_part(study, 1, view="5")
    take_part(study, 2, view="3")
    lifecycle.publish(study, asking(LATER[request.param]))
    return study, LATER[request.param]["labels"]


def labelled(study, extension, path):
    path.write_bytes(file(study, "wide", extension))
    if extension == "xlsx":
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_name("labels", load_merged_cells=False).to_python()
        return {
            name.replace(".", "__"): {int(k): v for k, v in json.loads(each).items()}
            for name, _, each in sheet
            if name.startswith("view") and each
        }
    labels = getattr(pyreadstat, f"read_{extension}")(str(path))[1].variable_value_labels
    return {name: each for name, each in labels.items() if name.startswith("view")}


@pytest.mark.parametrize("extension", ["sav", "dta", "xlsx"])
def test_each_versions_answers_keep_their_own_labels(relabelled, extension, tmp_path):
    (study, later), path = relabelled, tmp_path / f"wide.{extension}"
    assert labelled(study, extension, path) == {"view": FIRST["labels"]}
    take_part(study, 3, view="1")
    labels = labelled(study, extension, path)
    assert labels.pop("view", {}) == dict(FIRST["labels"].items() & later.items())
    assert labels == {"view__v1": FIRST["labels"], "view__v2": later}
    answers = [[row[name] for name in ("view", "view.v1", "view.v2")] for row in rows(study, "wide")]
    assert answers == [[5, 5, None], [3, 3, None], [1, None, 1]]
    assert {row["column"]: row["versions"] for row in rows(study, "codebook")}["view.v1"] == "1"
