import pytest

from experiments.datasets import importing
from experiments.errors import CredenceError
from experiments.imports.column_map import ColumnMap
from experiments.models import Participant
from experiments.studies import deletion
from tests.taking_part import consenting
from tests.waves import finish, wide

IDS = [f"{n:x}" * 24 for n in range(6, 16)]


def bring(study, header, rows, **column_map):
    text = "\n".join([header, *rows]).encode()
    return importing.store(importing.plan_import(study, text, "wave.csv", ColumnMap(**column_map)))


@pytest.fixture
def ten(first):
    rows = [f"R_one{n},{person},{n},a,{('gain', 'loss')[n % 2]}" for n, person in enumerate(IDS)]
    bring(first, "ResponseId,PROLIFIC_PID,guess,pet,frame", rows)


def test_a_second_wave_joins_the_same_ten_people_however_often_it_is_imported(first, second, ten):
    rows = [f"R_two{n},{person.upper()},{50 + n}" for n, person in enumerate([*IDS, "ab" * 12])][::-1]
    done = bring(second, "ResponseId,PROLIFIC_PID,again", rows)
    assert "Skipped 1, not among the earlier wave's included people: row 2." in done.summary()
    assert not bring(second, "ResponseId,PROLIFIC_PID,again", rows).people
    assert not bring(second, "PROLIFIC_PID,again", [f"{person},1" for person in IDS]).people
    assert len(set(Participant.objects.values_list("pseudonym", flat=True))) == second.participants.count() == 10
    assert all(row["again"] - row["wave1.guess"] == 50 and row["frame"] == row["wave1.frame"] for row in wide(second))
    with pytest.raises(CredenceError, match="in a later wave too"):
        importing.undo(first, 1)
    deletion.erase_person(second, deletion.find_person(second, IDS[0]))
    assert Participant.objects.filter(erased=True).count() == 2


@pytest.mark.parametrize("batch", ["", "later"])
@pytest.mark.parametrize("ids", ["ResponseId,PROLIFIC_PID", "note,PROLIFIC_PID"])
def test_a_second_wave_in_the_same_study_adds_nobody(first, ten, ids, batch):
    done = bring(first, f"{ids},guess", [f"R_two{n},{person},77" for n, person in enumerate(IDS)], batch=batch)
    assert first.participants.count() == 10 and "a study of its own that follows this one" in done.summary()


def test_people_who_took_part_live_are_not_imported_as_well(first):
    finish(first, IDS[0])
    assert len(bring(first, "ResponseId,PROLIFIC_PID,guess", [f"R_1,{IDS[0]},5", f"R_2,{IDS[1]},6"]).people) == 1


def test_two_waves_in_one_file_are_refused(first):
    with pytest.raises(CredenceError, match="counted twice"):
        bring(first, "ResponseId,PROLIFIC_PID,guess", [f"R_{n},{person},{n}" for n, person in enumerate(IDS * 2)])


@pytest.mark.parametrize(
    ("header", "rows", "fault"),
    [
        ("again", ["1", "2"], "needs a column with the IDs"),
        ("id,again,frame", [f"{IDS[0]},1,loss"], "row 2: the frame isn't the one"),
        ("ResponseId,PROLIFIC_PID,again", [f"R_a,{IDS[0]},1", f"R_b,{IDS[0]},2"], "rows 2 and 3 are the same person"),
    ],
)
def test_a_later_file_that_cannot_be_joined_is_refused(second, ten, header, rows, fault):
    with pytest.raises(CredenceError, match=fault):
        bring(second, header, rows)


def test_live_and_imported_waves_mix(first, second, ten):
    assert "You said 3 " in consenting(second, person=IDS[3]).html
    _, live = finish(first, guess="88")
    bring(second, "participant,again", [f"{live.pseudonym},9"])
    assert wide(second)[1]["wave1.guess"] == 88


def test_an_imported_withdrawal_reaches_the_earlier_wave(first, second, ten):
    done = bring(second, "id,again,keep_data", [f"{IDS[0]},1,no", f"{IDS[1]},2,yes"])
    assert "erased from every wave" in done.summary()
    assert list(first.participants.filter(erased=True).values_list("values", flat=True)) == [{}]


@pytest.mark.parametrize("columns", [("note", "note"), ("PROLIFIC_PID", "note"), ("note", "PROLIFIC_PID")])
def test_responses_that_may_be_the_same_people_again_are_refused_until_they_are_called_new(first, columns):
    one, two = ([f"R_{wave}{n:012},{person},{n}" for n, person in enumerate(IDS)] for wave in ("one", "two"))
    bring(first, f"ResponseId,{columns[0]},guess", one[:6])
    assert len(bring(first, f"ResponseId,{columns[0]},guess", one).people) == 4
    with pytest.raises(CredenceError, match="holds the same people again"):
        bring(first, f"ResponseId,{columns[1]},guess", two)
    assert len(bring(first, f"ResponseId,{columns[1]},guess", two, batch="spring").people) == 10
    assert not bring(
        first, f"ResponseId,{columns[1]},guess", one + two if "PROLIFIC_PID" not in columns else two
    ).people


def test_new_people_with_recruiter_ids_need_no_batch(first, ten):
    assert len(bring(first, "ResponseId,PROLIFIC_PID,guess", [f"R_new,{'ab' * 12},5"]).people) == 1
