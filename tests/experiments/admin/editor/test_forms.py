import pytest

from experiments.admin.editor import values
from experiments.authoring.drafts import has_unpublished_changes
from experiments.authoring.edits import texts
from experiments.authoring.wording import SECTIONS, gist
from experiments.protocol.loader import as_document, built_in, built_in_names
from experiments.protocol.text import markdown
from experiments.studies import lifecycle


@pytest.mark.parametrize("name", ["life-events", "mock-trial-1"])
def test_saving_untouched_forms_changes_nothing(editor_of, owner, name):
    study = lifecycle.create_study(built_in(name), "same", by=owner)
    editor, protocol = editor_of(study), study.protocol
    flow = [each.node for each in protocol.placements if each.path[0] == "flow"]
    pages = [f"{type(node).__name__.lower()}/{node.name}/" for node in flow]
    for page in [*pages, *(f"part/{each}/" for each in SECTIONS), *(f"materials/{t}/1/" for t in protocol.materials)]:
        editor.open(page).save()
        assert not has_unpublished_changes(study), page


def test_a_new_question_is_named_from_its_wording_and_waits_in_the_draft(editor, study):
    question = {"questions.0.label": "How is your health today?", "questions.0.options.pasted": "Good\r\n\r\nPoor"}
    protocol = editor.open("screen/?type=choice&place=after:instructions").save(question)
    assert protocol.flow[1].name == "health_today"
    assert protocol.asked["health_today"].question.labels == {"Good": "Good", "Poor": "Poor"}
    assert "health_today" not in study.protocol.asked


def test_pay_is_shown_as_money(editor):
    assert editor.open("part/consent/").fields["reward"] == ["2.40"] and "Pay in USD" in editor.response.text
    assert str(editor.save({"reward": "3.10"}).reward) == "3.10"


def test_text_from_a_word_processor_keeps_its_lines_paragraphs_and_bullets(editor):
    long = "This paragraph is long enough to have filled a line of the page that it came from."
    pasted = f"Dr Ada\r\nPsychology\r\n\r\n\t{long}\r\n{long}\r\n•\tOne\r\n•\tTwo\r\nThank you."
    html = editor.open("part/consent/").send({"consent.text": pasted, "do": "preview"}).json()["html"]
    paragraphs = f"<p>Dr Ada<br />Psychology</p><p>{long}</p><p>{long}</p>"
    assert f"{paragraphs}<ul><li>One</li><li>Two</li></ul><p>Thank you.</p>" in html.replace("\n", "")


@pytest.mark.parametrize("start", ["a) {}", "A. {}.", "(iv)\t{}", "\t(b) {};", "– {}", "£5 {}", "☐ {}", "{}", "[{}]"])
@pytest.mark.parametrize("words", [1, 12, 30])
@pytest.mark.parametrize("between", ["\n", "\v"])
def test_pasted_lines_stay_separate_whatever_their_length(start, words, between):
    line = start.format(" ".join(["agreed"] * words))
    text = values.laid_out(between.join(["You confirm that", line, line, line]))
    assert markdown(text).count("<br />") == 3
    assert values.laid_out(values.unwrapped(text)) == text


def test_lines_that_a_file_only_wrapped_stay_one_paragraph_after_an_edit():
    assert values.laid_out(values.unwrapped("One\nshort\nparagraph.") + " More.") == "One short paragraph. More."


def test_a_points_label_needs_no_equals_sign():
    typed = "−1 Strongly disagree\n0 - Neither\n+1. Agree\n2\t2 or more"
    assert values.point_labels(typed) == {-1: "Strongly disagree", 0: "Neither", 1: "Agree", 2: "2 or more"}
    with pytest.raises(ValueError, match="Start each line"):
        values.point_labels("1 =")


def test_a_multiple_choice_check_takes_its_options_one_per_line(editor):
    assert "must be ticked, one per line" in editor.open("screen/?type=multiple_choice").response.text
    typed = {"label": "Pets", "options.pasted": "•\tCat\n•\tDog\n•\tOak", "correct": "Cat\r\nDog"}
    editor.save({f"questions.0.{key}": text for key, text in typed.items()} | {"check": "on"})
    assert editor.open("screen/pets/").fields["questions.0.correct"] == ["Cat\r\nDog"]
    question = editor.save({"questions.0.options.1.label": "Puppy"}).asked["pets"].question
    assert question.read(question.correct) == ["Cat", "Puppy"]
    editor.open("screen/pets/").save({"questions.0.correct": "Cat, Puppy"})
    protocol = editor.open("screen/pets/").save({"questions.0.options.1.label": "Hound"})
    assert protocol.asked["pets"].question.correct == "Cat|Hound"


def test_the_outline_puts_piped_headings_into_words():
    assert gist('The {{ "first" if a == 1 else "last" }} of {{ case.short_title | upper }}') == (
        "The [first or last] of [case short title]"
    )


@pytest.mark.parametrize("name", built_in_names())
def test_editing_a_built_in_text_leaves_its_layout_alone(name):
    for text, _ in texts(as_document(built_in(name))):
        assert markdown(values.laid_out(values.unwrapped(text))).split() == markdown(text).split()


def test_buttons_rearrange_the_form_without_losing_or_saving_what_was_typed(editor, study):
    editor.open("screen/age/").send({"title": "About <you>", "do": "add:questions:scale"})
    editor.send({"questions.1.label": "Mood", "questions.1.labels": "1 = Low\r\n5: High", "do": "up:questions:1"})
    editor.send({"do": "copy:questions:0"})
    assert not has_unpublished_changes(study)
    screen = editor.save().screens["age"]
    assert (screen.title, [each.name for each in screen.questions]) == ("About <you>", ["mood", "mood_2", "age"])
    assert screen.questions[1].labels == {1: "Low", 5: "High"}


def test_a_new_early_exit_is_in_view(editor):
    unfolded = '<details class="more" open>'
    assert unfolded not in editor.open("screen/gender/").response.text
    assert unfolded in editor.send({"do": "add:end_if"}).text


def test_questions_and_screens_move(editor):
    editor.open("screen/gender/").save({"title": "About you", "_place": "start:"})
    protocol = editor.open("screen/age/").save({"questions.0._screen": "gender"})
    assert [each.name for each in protocol.flow[0].questions] == ["gender", "age"]
    assert not {"age", "demographics"} & protocol.placed.keys()


@pytest.mark.parametrize(
    ("page", "typed", "why"),
    [
        ("screen/age/", {"questions.0.min": "1,000"}, "no thousands separator"),
        ("screen/age/", {"questions.0.min": "200"}, "“Lowest” must be below “Highest”"),
        ("screen/age/", {"questions.0.label": ""}, "Fill this in"),
        ("screen/age/", {"text": "You said {{ risc }}"}, "There is no question, factor, variable or score “risc”"),
        ("screen/age/", {"text": "{{ ''.__class__ }}"}, "field-error"),
        ("screen/age/", {"questions.0.name": "gender"}, "“gender” is used twice"),
        ("screen/own_chance/", {"questions.0.measure": ""}, "whose role in the analysis is “risk_before”"),
        ("part/factors/", {"factors.0._value": "own_first"}, "The group “first_estimates” uses “average_first”"),
        ("part/factors/", {"factors.0._value": "low, 50% off"}, "Start “50% off” with a letter"),
        ("screen/gender/", {"when.own": "age = 30"}, "Write “==” to compare"),
        ("screen/gender/", {"when.own": "question_order == “own_first”"}, "Use straight quotes"),
        ("screen/gender/", {"when.own": "age > 30 AND age < 40"}, "with “and” or “or”, in small letters"),
        ("screen/gender/", {"when.own": "question_order == own_first"}, "put it in quotes"),
        ("part/about/", {"minutes": "0"}, "Enter 1 or more"),
        ("part/consent/", {"consent.text": "nul \0"}, "control character"),
        ("materials/events/2/", {"base_rate": "140"}, "must be a number from 0 to 100"),
    ],
)
def test_a_refused_edit_says_why_and_keeps_the_text(editor, study, page, typed, why):
    assert why in editor.open(page).send(typed).text
    assert all(editor.fields[name] == [text] for name, text in typed.items())
    assert not has_unpublished_changes(study)


def test_the_preview_follows_the_form_and_stores_nothing(editor, study):
    editor.open("materials/events/3/")
    preview = editor.send({"do": "preview", "base_rate": "12,5", "text": "<b>Flu", "_focus": "base_rate"}).json()
    assert "<strong>12,5%</strong>" in preview["html"]
    assert "&lt;b&gt;Flu" in preview["html"]
    assert not has_unpublished_changes(study)


def test_a_bonus_is_added_in_one_form(editor):
    editor.open("part/incentives/").send({"do": "add:incentives"})
    given = {"_key": "Care bonus", "amount": "0.50", "promise": "Win!", "owed_after": "event"}
    protocol = editor.save({f"incentives.0.{k}": v for k, v in (given | {"_promises": "instructions"}).items()})
    assert str(protocol.incentives["care_bonus"].amount) == "0.50"
    assert protocol.screens["instructions"].promises == "care_bonus"


def test_screens_are_repeated_for_a_new_table(editor):
    editor.open("materials/").save({"name": "Cities", "pasted": "City\tRain\r\nBergen\t65\r\nSeville\t14"})
    protocol = editor.open("loop/").save({"over": "cities", "_members": ["instructions"]})
    assert list(protocol.items["city"]) == ["Bergen", "Seville"]
    assert protocol.placed["instructions"].loop.name == "city"


def test_the_outline_duplicates_moves_and_removes(editor):
    editor.open("").save({"do": "copy:own_chance"})
    protocol = editor.open("").save({"do": "up:own_chance_2"})
    assert [node.name for node in protocol.placed["first_estimates"].node.flow][:2] == ["own_chance_2", "own_chance"]
    assert protocol.measures["risk_before"] == ["risk_before"]
    assert "age" not in editor.open("").save({"do": "remove:demographics"}).asked
    refusal = editor.open("").send({"do": "remove:attention"}).text
    assert "The exclusion rule “failed_attention_check” uses “failed.attention”" in refusal
    assert editor.open("").send({"do": "remove:outlook"}).text.count("The score “trait_optimism” uses") == 1


def test_a_screen_is_timed_in_its_form(editor):
    changes = {"stimulus": "# Ready", "stimulus_seconds": "0,5", "deadline_seconds": "20"}
    timing = editor.open("screen/instructions/").save(changes).screens["instructions"].timing
    assert (timing.stimulus, timing.least, timing.deadline) == (0.5, 0, 20)
    assert editor.open("screen/instructions/").send({"min_seconds": "30"}).status_code != 302
    assert "longer than the deadline" in editor.response.text
