import csv
import os
import re
import subprocess
import sys

import pytest
from django.db import OperationalError, connection, transaction

from experiments.models import Participant
from experiments.participation import turns
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol, start_preview

pytestmark = pytest.mark.django_db


def test_the_life_event_study_runs_to_its_code_without_a_cookie(study):
    person = consenting(study).go_on()
    code = study.codes.get(ending="completed").code
    assert f"{os.environ['CREDENCE_PROLIFIC_APP_URL']}/submissions/complete?cc={code}" in person.html
    assert not any(each.code in page for page in person.pages[:-1] for each in study.codes.all())
    assert person.row.responses.count() == len(person.pages) - 1 == 67
    assert not person.response.cookies
    assert person.response["Cache-Control"] == "no-store" and person.response["Referrer-Policy"] == "no-referrer"


def test_the_events_and_rates_are_powells(study, shared):
    with (shared / "data/powell-2022-events.csv").open() as file:
        published = {row["event"]: (row["valence"], int(row["base_rate"])) for row in csv.DictReader(file)}
    ours = {event: (row["valence"], row["base_rate"]) for event, row in study.protocol.items["event"].items()}
    assert ours == published


def test_no_base_rate_or_condition_is_sent_before_its_screen(study):
    for _ in study.protocol.cells:
        person = consenting(study).go_on(1)
        for event in person.row.orders["event"]:
            rate = f"{study.protocol.items['event'][event]['base_rate']}%<"
            for _prior in range(2):
                assert rate not in person.html and "actual chance" not in person.html
                person.answer()
            assert rate in person.html and 'value="40"' not in person.html.split('name="_rt"')[1]
            person.answer()
        assert not re.search("own_first|average_first|question_order|negative|positive", "".join(person.pages))


def test_life_events_announces_the_figures_and_heads_each_estimate_differently(study):
    consent, instructions, *estimates = consenting(study).go_on(3).pages
    assert "show you figures" in consent and "actual figure" in instructions and "already happened" in instructions
    assert {re.search("<h2>(.*)</h2>", page)[1] for page in estimates[:2]} == {
        "Your own chance",
        "Other people's chance",
    }
    assert sum("average person in the United States" in page for page in estimates) == 2


def test_question_order_is_counterbalanced_and_events_are_shuffled(study):
    people = [consenting(study).go_on(1) for _ in range(2)]
    first = {person.row.factors["question_order"]: person.form().keys() for person in people}
    assert "risk_before" in first["own_first"] and "base_rate_estimate" in first["average_first"]
    assert people[0].row.orders["event"] != people[1].row.orders["event"]


def test_an_invalid_answer_keeps_the_text_and_stores_nothing(study):
    person = consenting(study).go_on(until="risk_after")
    before = person.row.responses.count()
    person.answer(risk_after='1"<b>40')
    assert "<title>Error: " in person.html and 'value="1&#34;&lt;b&gt;40"' in person.html
    assert person.html.count("Enter a single number from 0 to 100") == 2
    assert person.row.responses.count() == before
    assert list(person.row.incidents.values_list("question", "code")) == [("risk_after", "not_a_number")]
    person.answer(risk_after=" 12,5% ", _rt="2345")
    stored = person.row.responses.latest("step")
    assert (stored.answers, stored.rt_ms) == ({"risk_after": [12.5, " 12,5% "]}, 2345)
    assert stored.reached_at < stored.submitted_at


def test_going_back_to_change_a_prior_changes_nothing(study):
    person = consenting(study).go_on(until="risk_before")
    form = person.form(risk_before="10")
    person.send(form).go_on(until="risk_after")
    person.send(form | {"risk_before": "76"})
    assert 'name="risk_after"' in person.html and "answers can’t be changed" in person.html
    assert list(person.row.values["risk_before"].values()) == [10]
    assert list(person.row.incidents.values_list("question", "code")) == [("risk_before", "changed_answer")]


def test_a_repeated_submit_quietly_shows_the_current_screen():
    person = consenting(open_study(protocol(number_screen("a"), number_screen("b"))))
    form = person.form()
    assert person.send(form).html == person.send(form).html
    assert person.row.responses.count() == 2 and not person.row.incidents.exists()


@pytest.mark.parametrize("step", ["", "2", "99999", "9" * 30, "-1", "x", "²"])
def test_a_form_for_another_step_stores_nothing(step):
    person = consenting(open_study(protocol(number_screen("a"), number_screen("b"))))
    person.answer(_step=step, b="1")
    assert person.row.values == {"consent": "yes"} and 'name="a"' in person.html


@pytest.mark.django_db(transaction=True)
def test_the_code_is_withheld_until_the_last_answer_commits(monkeypatch):
    study = open_study(protocol())
    person, code = consenting(study), study.codes.get(ending="completed").code

    def fail():
        raise OperationalError("the commit failed")

    with monkeypatch.context() as patch:
        patch.setattr(connection, "commit", fail)
        person.answer(guess="17")
    assert person.response.status_code == 503 and code not in person.html
    assert code not in Person(person.link).html
    assert person.row.status == "active" and person.row.responses.count() == 1

    person.answer()
    assert code in person.html and person.row.values["guess"] == 17


def test_failing_the_attention_check_excludes_but_lets_the_person_finish(study):
    person = consenting(study).go_on(attention="50")
    assert study.codes.get(ending="completed").code in person.html
    assert (person.row.status, person.row.exclusion_reason) == ("finished", "failed_attention_check")
    assert person.row.responses.count() == 67


def test_withdrawing_deletes_the_answers_and_keeps_cell_and_status(study):
    person = consenting(study).go_on(keep_data="no")
    row = person.row
    assert (row.status, row.values, row.responses.count()) == ("withdrawn", {}, 0) and row.cell
    assert study.codes.get(ending="withdrawn").code in person.html
    assert not Participant.objects.included().exists()


def test_a_check_gives_its_tries_and_then_its_ending():
    question = {"name": "charge", "type": "choice", "label": "Charge?", "options": ["Theft", "Fraud"]}
    check = {"kind": "comprehension", "tries": 2, "ending": "misread"}
    screen = {"screen": "quiz", "text": "It was fraud.", "check": check, "questions": [question | {"correct": "Fraud"}]}
    study = open_study(protocol(screen, endings={"misread": {"title": "Sorry", "action": "request_return"}}))

    person = consenting(study)
    first_try = person.form(charge="Theft")
    person.send(first_try).send(first_try)
    assert "one more try" in person.html and "It was fraud." in person.html
    assert person.answer(charge="Fraud").row.status == "finished"
    assert list(person.row.responses.filter(step=1).order_by("attempt").values_list("passed", flat=True)) == [
        False,
        True,
    ]

    person = consenting(study).go_on(charge="Theft")
    assert person.row.status == "screened_out" and study.codes.get(ending="misread").code in person.html


def test_a_piped_answer_stays_text():
    ask = {"screen": "ask", "questions": [{"name": "words", "type": "text", "label": "Say"}]}
    person = consenting(open_study(protocol(ask, number_screen("b", title="{{ words }}", text="**{{ words }}**"))))
    person.answer(words="<script>x</script> [a](//b) {{ 7 * 7 }}\0")
    assert "<strong>&lt;script&gt;x&lt;/script&gt; [a](//b) {{ 7 * 7 }}</strong>" in person.html
    assert "<script>x" not in person.html


def test_a_preview_says_so_and_shows_no_real_code(study):
    preview = start_preview(study, "question_order=own_first")
    person = Person(preview.get_absolute_url()).go_on()
    assert all("Preview:" in page for page in person.pages)
    assert not any(code.code in person.html for code in study.codes.all()) and "?cc=" not in person.html
    assert not Participant.objects.included().exists()


def test_an_oversized_form_is_refused(study):
    assert Person(link(study)).answer(padding="x" * 1_000_001).response.status_code == 413


def test_a_late_page_turn_takes_no_more_queries_than_an_early_one(study, django_assert_max_num_queries):
    person = consenting(study)
    for screens in (1, 50):
        form = {name: [value] for name, value in person.go_on(screens).form().items()}
        row = person.row
        with django_assert_max_num_queries(5):  # Lock, insert and update, inside a savepoint.
            assert turns.submit(row.token, row.step, 1, form) is turns.Outcome.STORED
        person.open(person.url)


@pytest.mark.postgres
def test_a_page_turns_statements_are_prepared_and_no_others(study):
    person = consenting(study).go_on(until="risk_before")
    with transaction.atomic():
        transaction.set_rollback(True)  # This makes the connection forget them.
    assert person.go_on(5).row.responses.count() == person.row.step
    with connection.cursor() as cursor:
        cursor.execute("SELECT DISTINCT substring(statement FROM '^\\w+ \\S+') FROM pg_prepared_statements")
        assert {start for (start,) in cursor.fetchall()} == {'SELECT "id",', "WITH moved"}


def test_serving_participants_loads_no_numeric_library():
    script = (
        "import sys, credence.wsgi, credence.urls, experiments.participation.views;"
        "print([name for name in ('numpy', 'pandas', 'scipy', 'matplotlib', 'pyarrow') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"


def test_someone_debriefed_on_an_early_ending_can_delete_their_answers_there():
    screen = number_screen("age", end_if=[{"when": "age < 18", "ending": "young"}])
    endings = {"young": {"title": "Sorry", "debrief": True}}
    study = open_study(protocol(screen, endings=endings, debrief={"text": "The truth."}))
    person = consenting(study)
    assert 'name="age"' in person.open(person.url + "?delete").html
    assert "The truth." in person.answer(age="12").html and 'href="?delete"' in person.html
    assert "Delete your answers?" in person.open(person.url + "?delete").html and person.row.values
    assert "have been deleted" in person.send({}).html and study.codes.get(ending="young").code in person.html
    assert (person.row.status, person.row.values, person.row.responses.count()) == ("screened_out", {}, 0)
