import re

import pandas as pd
import pytest
from django.core.management import CommandError

from analysis.core.dataset import Context
from analysis.core.pooling import PoolingUndecided, Scope
from analysis.core.results import Finding
from analysis.core.sample import describe_sample
from analysis.core.trial_files import dataset_from_file, load_trials
from experiments.errors import CredenceError
from experiments.protocol.loader import built_in

HEADER = "participant,event,valence,base_rate,base_rate_estimate,risk_before,risk_after"
ROWS = ["007,flood,negative,30,10,5,12.5", "007,prize,positive,2,20,25,5", "b,flood,negative,30,50,40,35"]
CLEAN = "\n".join([HEADER, *ROWS])


@pytest.fixture
def read(tmp_path):
    def read(text, **scope):
        (tmp_path / "t.csv").write_text(text)
        return dataset_from_file(built_in("life-events"), tmp_path / "t.csv", Scope(**scope))

    return read


def with_columns(names, first, second):
    return "\n".join([f"{HEADER},{names}", f"{ROWS[0]},{first}", f"{ROWS[1]},{first}", f"{ROWS[2]},{second}"])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "My trials\n\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("risk_before", "Risk Before").replace("negative", " NEGATIVE ").replace("12.5", "12.5%"),
        "\n".join([HEADER, *reversed(ROWS)]),
    ],
)
def test_an_untidy_file_is_the_same_data(read, text):
    assert read(text).hash == read(CLEAN).hash != read(CLEAN.replace("12.5", "12")).hash


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("12.5", "lots"), "row 2, column “risk_after”: “lots” is not a number"),
        (CLEAN.replace(",40,", ",140,"), "row 4, column “risk_before”: “140” is not from 0 to 100"),
        (CLEAN.replace("positive", "good"), "row 3, column “valence”: “good” is not one of negative, positive"),
        (CLEAN.replace("b,flood,negative", "b,flood,positive"), "row 4, column “valence”: differs from row 2"),
        (CLEAN.replace("b,flood", ",flood"), "row 4, column “participant”: a value is needed"),
        (CLEAN.replace(",30,", ",0.3,").replace(",2,", ",0.02,"), "“base_rate” has no value above 1"),
        (CLEAN + "\n" + ROWS[0], "row 5 has the same participant and event as row 2"),
        (CLEAN.replace("risk_after", "later"), "no column risk_after"),
        (HEADER, "no rows"),
        (with_columns("kind", "live", "simulated"), "mixes simulated people with real ones"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(CredenceError, match=re.escape(message)):
        read(text)


@pytest.mark.parametrize("standing", ["finished,True", "timed_out,False", "returned,False"])
def test_only_an_exports_included_people_are_used(read, standing):
    data = read(with_columns("status,excluded", "finished,False", standing))
    assert set(data.trials["participant"]) == {"007"}
    assert len(data.people) == 2


@pytest.mark.parametrize(
    ("columns", "choice"), [(("kind", "live", "imported"), {"data": "live"}), (("version", 1, 2), {"versions": (1,)})]
)
def test_unlike_people_in_a_file_wait_for_a_choice(read, columns, choice):
    with pytest.raises(PoolingUndecided):
        read(with_columns(*columns))
    assert len(read(with_columns(*columns), pool=True).included) == 2
    assert list(read(with_columns(*columns), **choice).included["participant"]) == ["007"]


@pytest.mark.usefixtures("no_figures")
class TestOutput:
    @pytest.fixture
    def analyze(self, command, tmp_path):
        def analyze(text, name="t.csv"):
            (tmp_path / name).write_text(text)
            command(
                "analyze",
                "--quick",
                "--protocol",
                "life-events",
                "--trials",
                tmp_path / name,
                "--out",
                tmp_path / "out",
            )
            return {file.name: file.read_text() for file in (tmp_path / "out").iterdir()}

        return analyze

    def test_text_stays_text(self, analyze):
        files = analyze(CLEAN.replace("prize", "<b>prize</b>").replace("\nb,", "\n=1+1,"))
        assert "&lt;b&gt;prize" in files["report.html"]
        assert [line.split(",")[0] for line in files["participants.csv"].splitlines()] == [
            "participant",
            "007",
            "'=1+1",
        ]

    def test_a_failure_leaves_the_earlier_results(self, analyze, tmp_path, monkeypatch):
        before = analyze(CLEAN)
        write = type(tmp_path).write_bytes

        def fill_the_disk(path, content):
            if path.name == "trials.csv":
                raise OSError(28, "No space left on device")
            return write(path, content)

        monkeypatch.setattr(type(tmp_path), "write_bytes", fill_the_disk)
        with pytest.raises(CommandError, match="No space left"):
            analyze(CLEAN.replace("12.5", "99"))
        assert {file.name: file.read_text() for file in (tmp_path / "out").iterdir()} == before

    def test_the_input_is_never_overwritten(self, analyze, tmp_path):
        (tmp_path / "out").mkdir()
        with pytest.raises(CommandError, match="would overwrite"):
            analyze(CLEAN, "out/trials.csv")
        assert (tmp_path / "out/trials.csv").read_text() == CLEAN

    def test_no_complete_trial_gives_notes_and_removes_the_earlier_figure(self, analyze, tmp_path):
        assert "figure-rational.svg" in analyze(CLEAN)
        assert "figure-rational.svg" not in analyze(f"{HEADER}\na,flood,negative,30,NA,,")
        estimates = pd.read_csv(tmp_path / "out/estimates.csv", index_col="term")
        assert estimates["note"]["rational.r2"].startswith("no_complete_trials")


def test_a_notebook_loads_only_the_included(tmp_path):
    (tmp_path / "t.csv").write_text(with_columns("included", "true", "false").replace("negative", "Negative"))
    trials = load_trials("life-events", str(tmp_path / "t.csv"))
    assert trials[["participant", "valence"]].to_numpy().tolist() == [["007", "negative"], ["007", "positive"]]


def test_another_labs_columns_are_named_and_not_taken_for_ours(read):
    data = read(with_columns("kind,version,treatment", "student,A,x", "staff,B,y"))
    assert data.hash == read(CLEAN).hash and data.source["unused_columns"] == ["kind", "version", "treatment"]
    findings = describe_sample(data, Context()).blocks(Finding)
    assert findings[-1].text == "These columns of the file weren't used: kind, version, treatment."
