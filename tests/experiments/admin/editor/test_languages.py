import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from openpyxl import load_workbook

from experiments.authoring import renames, revisions
from experiments.authoring.diff import changes
from experiments.authoring.drafts import draft_of
from experiments.models import Study
from experiments.protocol.loader import as_document, validate
from experiments.protocol.translations import untranslated
from tests.languages import GERMAN, bilingual, pets
from tests.taking_part import Person, open_study


@pytest.fixture
def page(editor_of, owner):
    return editor_of(open_study(pets(), by=owner)).open("languages/")


def download(page, code):
    response = page.client.get(f"{page.url}?download={code}")
    return load_workbook(io.BytesIO(response.getvalue()))


def upload(page, data, name="texts.xlsx"):
    if not isinstance(data, bytes):
        data.save(file := io.BytesIO())
        data = file.getvalue()
    page.open("languages/").send({"file": SimpleUploadedFile(name, data)})
    return page.response.text if page.response.status_code != 302 else page.open("languages/").response.text


def translated(book, wording=GERMAN):
    for _, original, cell, _ in book.active.iter_rows(min_row=2):
        cell.value = wording.get(original.value, cell.value)
    return book


def test_a_study_is_translated_in_its_spreadsheet(page):
    page.save({"code": " DE "})
    assert "15 texts have no translation" in page.open("languages/").response.text
    book = download(page, "de")
    assert {row[1] for row in book.active.values if not row[2]} == set(GERMAN)
    assert "All of the study's texts are translated" in upload(page, translated(book))
    assert page.protocol.translations == {"de": GERMAN}
    assert [each.place for each in changes(pets(), page.protocol)] == ["Translation “de”"]
    assert page.save({"remove": "de"}).hash == pets().hash


def test_a_csv_file_may_bring_several_languages_and_a_changed_pipe_saves_nothing(page):
    def file(*rows):
        csv.writer(out := io.StringIO(), delimiter=";").writerows([("Original", "de", "pt_br"), *rows])
        return out.getvalue().encode("utf-8-sig")

    text = upload(page, file(("Cat", "Katze", "Gato"), ("You get {{ study.reward }}.", "{{ Lohn }}", "")), "a.csv")
    assert "row 3" in text and "lacks {{ study.reward }}" in text and not page.protocol.translations
    assert "differently" in upload(page, file(("Cat", "Katze", ""), ("Cat", "Kater", "")), "a.csv")
    assert "headed by a language code" in upload(page, b"original,German\nCat,Katze\n", "a.csv")
    assert "name no language" in upload(page, b"ID,original,de\n1,Cat,Katze\n", "a.csv")
    upload(page, file(("Cat", "Katze", "Gato"), ("Dog", "Hund", "")), "a.csv")
    assert page.protocol.translations == {"de": {"Cat": "Katze", "Dog": "Hund"}, "pt-BR": {"Cat": "Gato"}}


def test_a_text_that_has_changed_needs_translating_again(page, owner):
    page.save({"code": "de"})
    upload(page, old := translated(download(page, "de")))
    document, study = as_document(page.protocol), Study.objects.get(slug=page.slug)
    document["flow"][0]["questions"][0]["label"] = "Which pets?"
    revisions.save(study, validate(document), draft_of(study).revision, by=owner)
    notes = {row[1]: row[2:] for row in download(page, "de").active.values}
    assert notes["Which pets?"] == (None, "The original has changed. Its translation was: Welches Tier?")
    text = upload(page, old)
    assert "their original has changed" in text and "1 text has no translation" in text


def test_credences_phrases_are_reworded_in_the_same_way(page):
    upload(page, translated(download(page, "en"), {"Continue": "Next"}))
    assert page.protocol.phrases == {"Continue": "Next"}


def test_a_rename_keeps_the_translations():
    document = as_document(bilingual(translations={"de": GERMAN | {"So {{ kilos }}": "Also {{ kilos }}"}}))
    document["flow"][2]["text"] = "So {{ kilos }}"
    document["flow"][0]["questions"][1]["name"] = "weight"
    renames.rename(document, {"kilos": "weight"})
    assert untranslated(renamed := validate(document), "de") == []
    assert renamed.translations["de"]["So {{ weight }}"] == "Also {{ weight }}"


def test_each_language_can_be_previewed_and_printed(panel, owner):
    address = f"/admin/studies/{open_study(bilingual(), by=owner).slug}/"
    preview = panel.post(address + "preview/", {"cell": "", "screen": "pets", "language": "de"})
    assert "Welches Tier?" in Person(preview["Location"]).html
    document = panel.get(reverse("panel:printable", args=["small"]) + "?lang=de").text
    assert all(each in document for each in ("Welches Tier?", "München", "Ich willige nicht ein", "Also offered in"))
