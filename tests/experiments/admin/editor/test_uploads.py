import pytest
from django.core.files.uploadedfile import SimpleUploadedFile as Upload

from experiments.authoring.drafts import has_unpublished_changes
from experiments.models import Study
from experiments.protocol.loader import LIBRARY, built_in, parse_protocol

ITEMS = [f"Statement {letter}." for letter in "ABCDEFGHIJ"]


def test_the_template_comes_back_unchanged(editor, panel):
    before = editor.open("materials/events/1/").save({"text": "=1+1"})
    book = panel.get(editor.open("materials/events/").url + "?download").content
    assert editor.save({"file": Upload("events.xlsx", book)}).hash == before.hash


def test_the_upload_form_names_the_words_that_a_column_keeps_to(editor, panel):
    page = panel.get(editor.open("materials/events/").url).text
    assert "<code>event</code>, <code>valence</code> (negative or positive), <code>base_rate</code>," in page


@pytest.mark.parametrize(
    ("pasted", "why"),
    [
        ("name,valence,base_rate\na,negative,5", "needs a column headed “event”"),
        ("event,valence,base_rate\na,bad,5", "Event 1 (a): valence must be negative, positive or neutral"),
        ("event,valence,base_rate\na,negative,5\na,positive,6", "2 rows have “a”"),
        ("event,valence,BaseRate\na,negative,5", "needs a column headed “base_rate”"),
        ("event,valence,base_rate\na,negative,12%\nb,positive,under 1%", "row 3, column"),
        ("", "Either choose a file or paste"),
    ],
)
def test_unusable_materials_are_explained(editor, study, pasted, why):
    text = editor.open("materials/events/").send({"pasted": pasted}).text
    assert why in text
    assert pasted in text
    assert not has_unpublished_changes(study)


def test_only_pasting_the_lot_r_gives_the_score_its_name(editor):
    assert "has 9" in editor.open("lot-r/").send({"pasted": "\n".join(ITEMS[:9])}).text
    assert "LOT-R" not in editor.protocol.scores["trait_optimism"].label
    protocol = editor.save({"pasted": "\n".join(ITEMS)})
    score = protocol.scores["trait_optimism"]
    assert score.label == "LOT-R (Scheier, Carver and Bridges, 1994), 0 to 24"
    assert [protocol.asked[name].question.label for name in score.reverse] == [ITEMS[2], ITEMS[6], ITEMS[8]]
    assert protocol.stand_ins == []


def test_the_file_is_edited_with_errors_by_line(editor, panel, study):
    [text] = editor.open("file/").fields["text"]
    line = text.splitlines().index("minutes: 12") + 1
    assert f"line {line}, minutes" in editor.send({"text": text.replace("minutes: 12", "minutes: soon")}).text
    assert "minutes: soon" in editor.fields["text"][0]
    protocol = editor.save({"text": text.replace("minutes: 12", "minutes: 9")})
    assert protocol.minutes == 9
    assert parse_protocol(panel.get(editor.url + "?download").content).hash == protocol.hash


def test_a_study_starts_from_files_or_from_a_copy_of_a_draft(editor, panel, signed_in, outsider):
    def create(client, slug, **given):
        return client.post("/admin/new/", {"name": "New", "slug": slug, **given}).text

    def upload(*suffixes):
        return [Upload(f"life-events.{each}", (LIBRARY / f"life-events.{each}").read_bytes()) for each in suffixes]

    assert "choose it together with the protocol file" in create(panel, "a", protocol="file", file=upload("yaml"))
    create(panel, "a", protocol="file", file=upload("yaml", "csv"))
    assert Study.objects.get(slug="a").protocol.hash == built_in("life-events").hash
    editor.open("part/about/").save({"minutes": "7"})
    assert "one of your studies" in create(signed_in(outsider), "b", protocol="copy", source="risks")
    create(panel, "b", protocol="copy", source="risks")
    assert Study.objects.get(slug="b").protocol.minutes == 7
