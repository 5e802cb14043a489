from experiments.models import Membership
from experiments.participation.erasure import erase
from experiments.participation.simulation import simulate
from experiments.participation.turns import submit
from experiments.studies import lifecycle

PEOPLE = "/admin/studies/risks/participants/"


def page_of(person):
    return f"{PEOPLE}{person.pseudonym}/"


def test_search_and_filters(panel, arrive):
    plain, flagged, excluded = arrive(), arrive(""), arrive("malformed")

    def found(**query):
        return list(panel.get(PEOPLE, query).context["page"])

    assert found() == found(status="active", page="x") == [excluded, flagged, plain]
    assert found(q=f" {plain.pseudonym.upper()} ") == [plain]
    assert found(flagged="on") == [flagged]
    assert found(sample="excluded") == [excluded]
    assert found(sample="included") == found(status="finished") == found(status="other") == found(q="\0") == []


def test_pages_keep_the_choice_of_data(panel, study):
    simulate(study, 51, seed=1)
    assert "?data=simulated&amp;page=2" in panel.get(PEOPLE, {"data": "simulated"}).text
    (person,) = panel.get(PEOPLE, {"data": "simulated", "page": 2}).context["page"]
    assert "Simulated data." in panel.get(page_of(person)).text


def test_the_page_shows_what_was_typed_and_how_long_it_took(panel, arrive):
    person = arrive()
    submit(person.token, 1, 1, {})
    submit(person.token, 2, 1, {"risk_before": ["12,5 %"], "base_rate_estimate": ["12,5 %"]}, rt_ms=4321)
    text = panel.get(page_of(person)).text
    assert all(each in text for each in (">12.5<", ">12,5 %<", "4.3 s"))
    erase(person)
    text = panel.get(page_of(person)).text
    assert "12,5" not in text
    assert "have been deleted" in text


def test_ids_show_only_to_an_owner_who_asks_and_the_token_never(panel, signed_in, outsider, study, arrive):
    person = arrive()
    Membership.objects.create(study=study, user=outsider, role="editor")
    unasked, asked = panel.get(page_of(person)).text + panel.get(PEOPLE).text, panel.post(page_of(person)).text
    assert person.identity.person_id not in unasked
    assert person.identity.person_id in asked
    assert person.token not in unasked + asked
    assert signed_in(outsider).post(page_of(person)).status_code == 403
    assert study.audit_log.get(action="participant.ids_viewed").details == {"participant": person.pseudonym}


def test_only_an_owner_finds_someone_by_their_id_and_it_is_audited(panel, signed_in, outsider, study, arrive):
    person, _ = arrive(), arrive()
    typed = {"person": f" {person.identity.person_id.upper()}@email.prolific.com"}
    Membership.objects.create(study=study, user=outsider, role="editor")
    assert signed_in(outsider).post(PEOPLE, typed).status_code == 403
    assert panel.post(PEOPLE, typed).url == page_of(person)
    assert "Nobody in this study" in panel.post(PEOPLE, {"person": "0" * 24}, follow=True).text
    assert study.audit_log.get(action="participant.looked_up").details == {"participant": person.pseudonym}


def test_rulings_need_a_reason_and_each_rule_is_reversed_separately(panel, arrive):
    person = arrive("malformed")

    def rule(**given):
        text = panel.post(page_of(person) + "rule/", given, follow=True).text
        person.refresh_from_db()
        return text

    assert "Give a reason" in rule(reason=" ")
    rule(reason="<i>Bot</i>")
    assert "already excluded" in rule(reason="A double click")
    assert "&lt;i&gt;Bot" in panel.get(page_of(person)).text
    assert "others still apply: manual" in rule(reverse="malformed_submission_id", reason="A real person")
    assert "exclude this person" in rule(reverse="malformed_submission_id", reason="Again")
    rule(reverse="manual", reason="Not a bot")
    assert not person.excluded
    assert person.rulings.count() == 4


def test_a_participant_is_not_reached_through_another_study(signed_in, outsider, study, arrive):
    lifecycle.create_study(study.protocol, "mine", by=outsider)
    url = f"/admin/studies/mine/participants/{arrive().pseudonym}/"
    assert signed_in(outsider).get(url).status_code == 404
    assert signed_in(outsider).post(url + "rule/", {"reason": "x"}).status_code == 404
