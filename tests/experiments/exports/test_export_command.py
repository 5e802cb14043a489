import pytest
from django.core.management import CommandError, call_command

from experiments.exports import formats
from experiments.participation.simulation import simulate
from tests.surveys import file, read_csv, take_part


@pytest.mark.parametrize("format", formats.FORMATS)
def test_the_format_follows_the_name_of_the_file(survey, tmp_path, format):
    take_part(survey, 1, comment="=1+1")
    call_command("export", "fruit", "--table", "answers", "--out", out := tmp_path / f"answers.{format}")
    # Excel, SPSS and Stata files record when they were made.
    end = 4 if format in ("xlsx", "sav", "dta") else None
    assert out.read_bytes()[:end] == file(survey, "answers", format)[:end]


def test_simulated_data_comes_by_name_and_says_so(survey, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    simulate(survey, 3, seed=1)
    call_command("export", "fruit")
    assert read_csv((tmp_path / "fruit-wide.csv").read_bytes()) == []
    assert "--data simulated" in capsys.readouterr().out
    call_command("export", "fruit", "--data", "simulated")
    assert [row["kind"] for row in read_csv((tmp_path / "fruit-simulated-wide.csv").read_bytes())] == ["simulated"] * 3


def test_a_failure_halfway_keeps_the_earlier_file(survey, tmp_path, monkeypatch):
    def fill_the_disk(table):
        yield b"half"
        raise OSError(28, "No space left on device")

    monkeypatch.setitem(formats.FORMATS, "csv", formats.Format("", "", "", fill_the_disk))
    (out := tmp_path / "wide.csv").write_text("earlier")
    with pytest.raises(CommandError, match="No space left"):
        call_command("export", "fruit", "--out", out)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("wide.csv", "earlier")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fruits"], "no study fruits"),
        (["fruit", "--out", "missing/wide.csv"], "Cannot write missing/wide.csv"),
        (["fruit", "--out", "."], "is a folder"),
        (["fruit", "--out", "wide.docx"], "no format docx"),
        (["fruit", "--protocol-version", "7"], "no version 7"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(survey, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CommandError, match=cause):
        call_command("export", *arguments)
    assert not list(tmp_path.iterdir())


def test_asking_for_ids_is_audited(survey, tmp_path):
    call_command("export", "fruit", "--with-ids", "--out", tmp_path / "wide.csv")
    assert survey.audit_log.get(action="data.ids_exported").details == {"table": "wide", "data": "real"}
