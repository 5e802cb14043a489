from analysis.archive.restoration import restore
from tests.languages import bilingual
from tests.taking_part import Person, link, open_study
from tests.waves import wide


def test_a_restored_study_keeps_its_translations_and_each_persons_language(owner, make):
    study = open_study(bilingual(), by=owner)
    Person(link(study) + "&lang=de").go_on(colour="blau")
    copy = restore(make(study), slug="copy")
    assert copy.protocol.hash == study.protocol.hash
    assert [(row["shown_language"], row["excluded"]) for row in wide(copy)] == [("de", False)]
