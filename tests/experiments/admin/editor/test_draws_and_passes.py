import pytest

from experiments.protocol.loader import as_document, validate
from experiments.studies import lifecycle
from tests.taking_part import number_screen
from tests.urns import URNS

pytestmark = pytest.mark.django_db


@pytest.fixture
def editor(editor_of, owner):
    document = as_document(URNS)
    document["flow"].insert(2, number_screen("recall"))
    document["draws"]["noise"] = {"type": "number", "after": "belief", "min": "belief - 5", "max": "belief + 5"}
    document["draws"]["hint"] = {"type": "element", "after": "belief", "outcomes": [1, 2.5], "weights": [1, "belief"]}
    return editor_of(lifecycle.create_study(validate(document), "urns", by=owner))


@pytest.mark.parametrize("page", ["part/draws/", "part/incentives/", "part/scores/", "loop/round/"])
def test_saving_a_form_untouched_changes_nothing(editor, page):
    before = editor.protocol.hash
    assert editor.open(page).save().hash == before


def test_a_coin_can_be_added_and_a_faulty_one_is_refused_with_its_text_kept(editor):
    editor.open("part/draws/").send({"do": "add:draws"})
    coin = {"draws.6._key": "lucky", "draws.6.type": "coin", "draws.6.at": "round", "draws.6.outcomes": "yes\nno"}
    assert "needs “Chance of the first outcome, in percent”" in editor.send(coin).text
    assert editor.fields["draws.6._key"] == ["lucky"]
    draw = editor.save({"draws.6.percent": "10"}).draws["lucky"]
    assert (draw.at, draw.percent, draw.listed) == ("round", "10", ["yes", "no"])


def test_renames_reach_draws_and_bonuses(editor):
    protocol = editor.open("part/draws/").save({"draws.0._key": "jar", "draws.3._key": "ticket"})
    assert protocol.draws["ball"].percent.startswith("70 if jar ==")
    assert protocol.incentives["accuracy"].won_if.startswith("ticket >=")
    protocol = editor.open("screen/belief/").save({"screen": "asking", "questions.0.name": "guess"})
    draws = protocol.draws
    assert (draws["ball"].at, draws["noise"].min, draws["hint"].weights) == ("asking", "guess - 5", ["1", "guess"])


def test_screens_can_be_made_a_later_pass(editor):
    protocol = editor.open("loop/").save({"_members": ["recall"], "same_items_as": "round"})
    assert (protocol.passes["round_again"].same_items_as, protocol.loop_of("recall").name) == ("round", "round")
    assert "Again for each round" in editor.open("").response.text
    assert editor.open("loop/round_again/").save({"shuffle": "on"}).passes["round_again"].shuffle


def test_the_scoring_rule_is_added_by_a_form_once(editor_of, owner):
    document = as_document(URNS) | {"scores": {}, "incentives": {}, "consent": {"text": "Hello."}}
    document["flow"] = document["flow"][1:2]
    del document["draws"]["paid_round"], document["draws"]["lottery"]
    editor = editor_of(lifecycle.create_study(validate(document), "unpaid", by=owner)).open("accuracy/")
    form = editor.fields | {"belief": "belief", "truth": 'urn == "first_urn"', "amount": "2"}
    for _ in range(2):
        assert editor.client.post(editor.url, form).status_code == 302
    protocol = editor.protocol
    for key in "flow", "incentives":
        assert as_document(protocol)[key] == as_document(URNS)[key]
    assert protocol.scores["paid_truth"].formula == URNS.scores["paid_truth"].formula
    assert not lifecycle.check(protocol).errors
    assert (
        "already uses the name accuracy"
        in editor.open("accuracy/").send({"amount": "3", "belief": "belief", "truth": "true"}).text
    )
