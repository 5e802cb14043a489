"""Media in texts, in the pre-launch check, on participants' pages and in the data."""

import csv
import re
from contextlib import nullcontext

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from django.test import Client

from experiments.models import Participant, Study
from experiments.participation.simulation import simulate
from experiments.protocol.errors import ProtocolError
from experiments.protocol.prelaunch import check
from experiments.protocol.run import Run
from experiments.protocol.text import parse_text
from experiments.protocol.translations import untranslated
from experiments.studies import lifecycle
from tests.browsing import PHONE, lift_cover
from tests.media import illustrated, picture, recording, showing
from tests.taking_part import Person, consenting, link, number_screen, open_study, protocol

FACES = {"face.png": picture(), "calm face.png": picture("blue")}
ROWS = [
    {"item": "a", "file": "face.png", "words": "A <face>", "cell": "![One](face.png)"},
    {"item": "b", "file": "calm face.png", "words": "Another", "cell": "![Two](<calm face.png>)"},
]
TYPED = {"screen": "ask", "questions": [{"name": "typed", "type": "text", "label": "Which?"}]}
OPTIONS = [{"value": "a", "label": "![First](face.png)"}, {"value": "b", "label": "![Second](calm%20face.png)"}]


def looping(text, rows=ROWS, files=FACES, **more):
    loop = {"loop": "item", "over": "items", "flow": [showing(text, **more)]}
    return illustrated(loop, files=files, materials={"items": rows})


def picking(options=OPTIONS, type="choice"):
    return {"screen": "pick", "questions": [{"name": "pick", "type": type, "label": "Which?", "options": options}]}


def errors(protocol):
    return " ".join(each.message for each in check(protocol).errors)


@pytest.mark.parametrize("text", ["![{{ item.words }}]({{ item.file }})", "{{ item.cell | markdown }}"])
def test_each_screen_gives_only_its_own_file_and_never_a_name(db, text):
    made = looping(text)
    first, second = consenting(open_study(made)).go_on().pages[1:3]
    assert [re.findall(r"/m/\w+", page) for page in (first, second)] == [[made.media[n].address] for n in FACES]
    assert ".png" not in first + second and "<face>" not in first


def test_a_chosen_picture_is_piped_as_its_description(db):
    person = consenting(open_study(illustrated(picking(), showing("You took {{ pick | label }}."), files=FACES)))
    assert 'alt="Second"' in person.html
    assert "You took Second." in person.answer(pick="b").html


def test_what_a_participant_types_never_becomes_a_picture(db):
    person = consenting(open_study(illustrated(TYPED, showing("{{ typed }} ![{{ typed }}](face.png)"))))
    assert person.answer(typed='"><img src="face.png" alt="x">![x](face.png)').html.count("<img") == 1
    named = illustrated(TYPED, showing("![It]({{ typed }})"))
    assert "such as a typed answer" in errors(named)
    assert "<img" not in parse_text("![It]({{ typed }})").block(Run(named, values={"typed": "face.png"}).scope())


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("![A](Face.png)", "Face.png is missing.*did you mean face.png"),
        ("![](face.png)", "no description"),
        ("![A]()", "has no file"),
        ("![A](https://example.org/face.png)", "on another site"),
        ("![A](calm face.png)", "angle brackets"),
        ("![A]({{ item.item }}.png)", "a.png is missing.*b.png is missing"),
        ("{{ item.cell }}", r"item.cell \| markdown"),
    ],
)
def test_a_fault_is_an_error_before_launch(text, why):
    assert re.search(why, errors(looping(text)))


def test_the_check_follows_factors_conditions_options_and_translations():
    by_cell = showing("![A]({{ mood }}.png)")
    assert "sad.png is missing" in errors(illustrated(by_cell, factors={"mood": ["face", "sad"]}))
    assert not errors(illustrated(by_cell | {"when": "mood == 'face'"}, factors={"mood": ["face", "sad"]}))
    assert "`value` of its own" in errors(illustrated(picking(["![A](face.png)", "None"])))
    assert "only words" in errors(illustrated(picking(type="dropdown"), files=FACES))
    scale = {"name": "mood", "type": "scale", "label": "Mood?", "labels": {1: "![Sad](face.png)"}}
    assert "only words" in errors(illustrated({"screen": "mood", "questions": [scale]}))
    assert "de.png is missing" in errors(illustrated(translations={"de": {"![A face](face.png)": "![Ein](de.png)"}}))


def test_a_typed_number_may_choose_between_listed_files(db):
    feedback = showing("""![Result]({{ "face.png" if guess > 50 else "calm face.png" }})""")
    assert "calm face.png is missing" in errors(illustrated(number_screen("guess"), feedback))
    made = illustrated(number_screen("guess"), feedback, files=FACES)
    assert made.media["calm face.png"].address in consenting(open_study(made)).answer(guess="3").html


def test_a_files_name_needs_no_translation():
    words = [each.text for each in untranslated(looping("![{{ item.words }}]({{ item.file }})"), "de")]
    assert "Another" in words and "face.png" not in words


def test_a_number_in_a_files_name_is_the_same_in_every_language(db):
    made = illustrated(showing("![Es]({{ n }}.png)"), files={"2.5.png": picture()}, variables={"n": 2.5}, language="de")
    assert made.media["2.5.png"].address in consenting(open_study(made)).html


def test_a_version_launched_before_there_were_media_runs_as_it_did(db):
    old = protocol(showing("Wow![a link](https://example.org/a.png)"))
    study = lifecycle.create_study(old, "old")
    with pytest.raises(ProtocolError, match="another site"):
        lifecycle.move(study, "open")
    Study.objects.update(state="paused")
    lifecycle.move(study, "open")
    assert 'Wow!<a href="https://example.org/a.png">a link</a>' in consenting(study).html
    assert "media" not in old.frozen and list(study.protocol.asked) == ["consent"]


def test_a_study_without_media_loads_nothing_for_them(study):
    assert "media." not in Person(link(study)).html


def test_a_file_is_sent_with_caching_and_ranges(db):
    open_study(made := illustrated())
    address, (content,) = made.media["face.png"].address, made.contents.values()
    whole, size = Client().get(address), len(content)
    assert (whole.content, whole["Content-Type"], whole.cookies) == (content, "image/png", {})
    assert "immutable" in whole["Cache-Control"] and "sandbox" in whole["Content-Security-Policy"]
    for asked, part in {"0-0": content[:1], "5-": content[5:], "-7": content[-7:], "9-99999": content[9:]}.items():
        reply = Client().get(address, headers={"Range": f"bytes={asked}"})
        assert (reply.status_code, reply.content) == (206, part)
    assert reply["Content-Range"] == f"bytes 9-{size - 1}/{size}"
    assert Client().get(address, headers={"Range": f"bytes={size}-"}).status_code == 416
    assert Client().get(address, headers={"Range": "bytes=-"}).content == content
    assert Client().get(address, headers={"If-None-Match": whole["ETag"]}).status_code == 304
    assert Client().get("/m/" + "0" * 64).status_code == 404


def test_failures_are_exported_for_the_screens_that_show_media(db, tmp_path):
    study = open_study(illustrated(showing("![A](face.png)"), number_screen("guess")))
    consenting(study).answer(_media_failures="2", _media_missing="1").answer()
    simulate(study, 2, 1)
    for data, expected in {"real": ("2", "1"), "simulated": ("0", "0")}.items():
        call_command(
            "export", "small", "--table=wide", f"--data={data}", "--out", str(path := tmp_path / f"{data}.csv")
        )
        row = next(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
        assert (row["look_media_failures"], row["look_media_missing"]) == expected
        assert "guess_media_failures" not in row


def test_a_rule_can_exclude_people_who_answered_without_the_picture(db):
    made = illustrated(exclusions=[{"rule": "unseen", "when": "look_media_missing > 0"}], reward=1)
    assert [line for line in check(made).lines() if "contact" not in line] == []
    study = open_study(made)
    reasons = [consenting(study).answer(_media_missing=count).row.exclusion_reason for count in ("0", "1", "")]
    assert reasons == ["", "unseen", ""]


def test_chromium_offers_another_try_and_the_data_says_so(browser, live_server):
    flash = showing("Seen?", "flash", stimulus="![A face](face.png)", stimulus_seconds=0.1)
    lost = showing("Seen?", "lost", stimulus="![A face](<calm face.png>)", stimulus_seconds=0.1)
    files = FACES | {"a.mp4": recording("mp4", "libx264", "aac")}
    made = illustrated(showing("Ready?", "ready"), flash, lost, showing("![A film](a.mp4)"), files=files)
    page = browser.new_context(**PHONE).new_page()
    page.route(re.compile(made.media["face.png"].address + "$"), lambda route: route.abort())
    page.route(re.compile(made.media["calm face.png"].address), lambda route: route.abort())
    page.goto(live_server.url + consenting(open_study(made)).url)

    def press(words):
        (button := page.get_by_role("button", name=words)).wait_for()
        lift_cover(page)
        with page.expect_navigation() if words == "Continue" else nullcontext():
            button.click()

    press("Continue")
    page.wait_for_selector(".media-failure")
    assert not page.is_visible("#context") and not page.is_visible("#stimulus")
    for words in ("Load it again", "Continue", "Load it again", "Go on without it", "Continue"):
        press(words)
    page.wait_for_function("() => document.querySelector('video')?.readyState === 4")
    assert not Axe().run(page).response["violations"]
    press("Continue")
    values = Participant.objects.get().values
    counts = [(values[f"{name}_media_failures"], values[f"{name}_media_missing"]) for name in ("flash", "lost", "look")]
    assert counts == [(1, 0), (2, 1), (0, 0)]
