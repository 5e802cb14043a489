import pytest
from django.test import Client

from experiments.errors import CredenceError
from experiments.participation import simulation
from experiments.protocol import prelaunch
from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import as_yaml, parse_protocol
from tests.languages import GERMAN, bilingual, pets, with_parts
from tests.media import illustrated, picture, showing
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol
from tests.waves import wide

pytestmark = pytest.mark.django_db


def test_two_languages_show_their_own_words_and_store_the_same_values():
    study = open_study(bilingual())
    english = Person(link(study) + "&lang=en").answer().answer(pet="Cat", kilos="4.5 kilos")
    german = Person(link(study) + "&lang=DE_at").answer()
    assert "Sie erhalten 2,40\xa0€." in german.html and "Katze" in german.html and ">Weiter<" in german.html
    assert "im Bereich von 0,5 bis 50" in german.answer(kilos="99").html
    assert "Katze, 4,5, MÜNCHEN, ja" in german.answer(pet="Cat", kilos="4,5 Kilo").html
    assert "Cat, 4.5, MUNICH, yes" in english.html and "You get €2.40." in english.pages[1]
    english.answer().answer(colour="blue")
    assert "Vielen Dank für Ihre Teilnahme" in german.answer().answer(colour="Blau").html
    rows = [[row[each] for each in ("shown_language", "pet", "kilos", "excluded")] for row in wide(study)]
    assert rows == [["en", "Cat", 4.5, False], ["de", "Cat", 4.5, False]]


def test_someone_chooses_if_the_link_does_not_and_keeps_that_language():
    address = link(study := open_study(bilingual()))
    for unknown in ("", "&lang=fr", "&lang=%00"):
        assert "Choose your language" in (page := Person(address + unknown)).html and ">Deutsch<" in page.html
    assert not study.participants.exists()
    Person(address + "&lang=de").answer()
    assert "Haustiere" in Person(address).html and "Haustiere" in Person(address + "&lang=en").html
    asked = Person(f"/s/{study.slug}/?lang=de")
    assert asked.form()["lang"] == "de" and "Hallo." in asked.open(f"{asked.url}&typed_id={'a' * 24}").html


@pytest.mark.parametrize(
    ("language", "typed", "stored"),
    [
        *(("de", "1,250", 1.25), ("de", "1.250", None), ("de", "12.5", 12.5), ("fr", "12,5", 12.5)),
        *(("en", "1.250", 1.25), ("en", "1,250", None), ("ar", "١٢٫٥", 12.5), ("ja", "１２．５", 12.5)),
    ],
)
def test_a_number_is_read_as_the_language_writes_it_and_never_guessed(language, typed, stored):
    person = consenting(open_study(protocol(language=language))).answer(guess=typed)
    assert person.row.values.get("guess") == stored


def test_only_our_own_texts_are_translated_unasked():
    word = {"name": "word", "type": "choice", "label": "Welches Wort?", "options": ["Man", "Woman"]}
    design = with_parts({"screen": "words", "questions": [word]}, {"use": "common.demographics"}, language="de")
    person = consenting(open_study(design))
    assert "<span>Woman</span>" in person.html and "Nichtbinär" in person.go_on(until="gender").html
    assert "“Woman” is both a text of yours" in str(prelaunch.check(design).lines())


def test_a_protocol_rewords_any_phrase_and_its_words_stay_text():
    phrases = {"Continue": "Los", "{percent}% done": "<i>{percent}</i> {0.__class__}", "I do not consent": "Nö"}
    person = consenting(open_study(protocol(language="de", phrases=phrases)))
    assert "Nö" in person.pages[0] and ">Los<" in person.html
    assert "&lt;i&gt;50&lt;/i&gt; {0.__class__}" in person.html


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        ({"phrases": {"Contniue": "Go"}}, "no such phrase"),
        ({"phrases": {"{percent}% done": "{share}"}}, "lacks {percent} and it has {share}"),
        ({"translations": {"en": {}}}, "already has the language"),
        ({"translations": {"de": {"Pets": "{{ kilos }}"}}}, "it has {{ kilos }}"),
        ({"translations": {"de": {"You get {{ study.reward }}.": "2 €"}}}, "lacks {{ study.reward }}"),
        ({"translations": {"de": {"Pets": "a" * 300}}}, "times as long"),
    ],
)
def test_wording_that_could_not_be_shown_is_refused(more, fault):
    with pytest.raises(ProtocolError) as refusal:
        pets(**more)
    assert fault in str(refusal.value)


def test_a_study_cannot_open_with_a_text_untranslated():
    lacking = bilingual(translations={"de": {each: words for each, words in GERMAN.items() if each != "Munich"}})
    with pytest.raises(CredenceError, match=r"1 text has no translation.*Munich"):
        open_study(lacking)
    assert "no translation into `sv`" in str(prelaunch.check(protocol(language="sv")).lines())


def test_long_and_awkward_texts_survive_the_protocol_file():
    texts = ["A paragraph: long.\n\n" * 90, "use", "true", "{{ study.title }} # 1"]
    screens = (number_screen(f"s{at}", text=text) for at, text in enumerate(texts))
    design = protocol(*screens, translations={"fr": {text: text + "é" for text in texts}})
    assert parse_protocol(as_yaml(design)).hash == design.hash


def test_a_piped_file_name_needs_no_translation_but_may_have_one():
    text, files = "![{{ mood }}]({{ mood }}.png) ![Sign]({{ sign }})", ("calm.png", "stop.png", "halt.png")
    german = {
        "A study": "Studie",
        "Hello.": "Hallo.",
        "Look": "Sehen",
        "calm": "ruhig",
        text: text.replace("Sign", "Schild"),
    }
    more = {"files": dict(zip(files, map(picture, ("red", "green", "blue")), strict=True))}
    more["variables"] = {"mood": "calm", "sign": "stop.png"}
    assert not prelaunch.check(illustrated(showing(text), translations={"de": german}, **more)).errors
    design = illustrated(showing(text), translations={"de": german | {"stop.png": "halt.png"}}, **more)
    html = Person(link(open_study(design)) + "&lang=de").answer().html
    assert [design.media[name].address in html for name in files] == [True, False, True] and 'alt="ruhig"' in html
    with pytest.raises(ProtocolError, match="as many pictures"):
        illustrated(showing("![A face](face.png)"), translations={"de": {"![A face](face.png)": "Ein Gesicht"}})


def test_simulated_people_take_every_language():
    simulation.simulate(study := open_study(bilingual()), 12, seed=1)
    assert set(study.participants.values_list("language", flat=True)) == {"en", "de"}


def test_a_link_to_no_study_is_answered_in_the_browsers_language():
    assert 'lang="he" dir="rtl"' in Client().get("/s/none/", headers={"Accept-Language": "he-IL,en;q=0.5"}).text
