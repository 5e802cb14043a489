import pytest

from experiments.errors import CredenceError
from experiments.models import Study
from experiments.protocol.loader import built_in
from experiments.studies import lifecycle
from tests.taking_part import number_screen, open_study, protocol

pytestmark = pytest.mark.django_db


def test_publishing_adds_a_version_only_when_something_changed():
    study = open_study(protocol())
    first = study.version
    assert lifecycle.publish(study, protocol()) == first
    second = lifecycle.publish(study, protocol(number_screen("other")))
    assert (second.number, Study.objects.get().version) == (2, second) and second.hash != first.hash
    assert list(first.protocol.asked) == ["consent", "guess"]
    with pytest.raises(ValueError, match="never changes"):
        first.save()


def test_every_ending_has_its_own_code_which_outlives_a_new_version():
    study = open_study(protocol())
    lifecycle.set_codes(study, {"completed": " C1ABC "})
    lifecycle.publish(study, protocol(endings={"too_young": {"title": "Sorry"}}))
    codes = dict(study.codes.values_list("ending", "code"))
    assert codes.keys() == {"completed", "withdrawn", "no_consent", "too_young"}
    assert len(set(codes.values())) == 4 and codes["completed"] == "C1ABC"


@pytest.mark.parametrize("codes", [{"completed": "A", "withdrawn": "a"}, {"completed": "A&b"}, {"completed": ""}])
def test_unusable_codes_change_nothing(study, codes):
    before = list(study.codes.order_by("pk").values_list("code"))
    with pytest.raises(CredenceError, match="code"):
        lifecycle.set_codes(study, codes)
    assert list(study.codes.order_by("pk").values_list("code")) == before


@pytest.mark.parametrize(("slug", "words"), [("risks", "is taken"), ("two words", "slug")])
def test_a_bad_slug_is_named(study, slug, words):
    with pytest.raises(CredenceError, match=words):
        lifecycle.create_study(built_in("life-events"), slug)
    assert Study.objects.count() == 1


def test_a_closed_study_cannot_be_paused(study):
    lifecycle.move(study, "close")
    with pytest.raises(CredenceError, match="closed"):
        lifecycle.move(study, "pause")


def test_people_see_only_their_own_studies(study, owner, viewer, outsider):
    assert [Study.objects.visible_to(user).count() for user in (owner, viewer, outsider)] == [1, 1, 0]
    assert [Study.objects.visible_to(user, "editor").count() for user in (owner, viewer)] == [1, 0]
