import itertools
import json
from random import Random

import pytest

from experiments.errors import CredenceError
from experiments.imports import qsf
from experiments.participation.pages import screen_page
from experiments.protocol.loader import as_yaml, parse_protocol
from experiments.protocol.prelaunch import check
from experiments.protocol.run import Run
from experiments.protocol.screen_forms import form_for
from experiments.protocol.text import parse_text
from tests.survey_files import (
    END,
    block,
    branch,
    choice,
    field_is,
    group,
    listed,
    logic,
    question,
    randomiser,
    selected,
    setting,
    survey,
    text,
    typed,
)

REAL = ["climate", "consensus", "logic", "matrices", "question-types", "science-loops"]


def converted(*flow, **options):
    conversion = qsf.convert(survey(*flow, **options), qsf.NO_QUESTION)
    assert not check(conversion.protocol).errors
    return conversion


def take(protocol, answers=None, seed=0, **factors):
    """The run, the QIDs on each page that the person saw, and the words of its texts."""
    rng, pages, words = Random(seed), [], []
    run = Run.start(protocol, factors or rng.choice(list(protocol.cells.values())), rng)
    run.rng = rng
    run.submit({"consent": ["yes"]})
    while not run.ending:
        screen, scope, values = run.current.screen, run.scope_of(run.current), {}
        for each in screen.questions:
            own = {part.name: (run.offered(part, run.current) or part).simulate(rng) for part in each.all_parts}
            values |= each.fitted(own, (), rng) | {n: v for n, v in (answers or {}).items() if n in own}
        form = form_for(screen.parts, values)
        shown = [each for each in screen.questions if each.name in run.read(form).applying]
        pages.append([*screen.qid.split(), *dict.fromkeys(each.qid.split("_")[0] for each in shown if each.qid)])
        texts = [screen.text, *(each.label for each in shown)]
        words.append(" ".join(parse_text(each).block(scope).striptags() for each in texts if each))
        run.submit(form)
    return run, pages, words


def kinds(conversion):
    return {item.key for item in conversion.items} - {"about", "consent-text"}


def asked(conversion):
    return {name: each.question for name, each in conversion.protocol.asked.items() if name != "consent"}


@pytest.mark.parametrize("name", REAL)
def test_every_live_question_of_a_real_survey_is_carried_over_or_listed(shared, name):
    content = (shared / "qualtrics" / f"{name}.qsf").read_bytes()
    conversion, elements = qsf.convert(content), json.loads(content)["SurveyElements"]
    flow, blocks = (next(each["Payload"] for each in elements if each["Element"] == key) for key in ("FL", "BL"))
    used = [each for each in (blocks.values() if isinstance(blocks, dict) else blocks) if each["ID"] in str(flow)]
    live = {each.get("QuestionID") for one in used for each in one["BlockElements"]} - {None}
    protocol = conversion.protocol
    carried = {protocol.qualtrics.consent, *protocol.qualtrics.consent_texts}
    for screen in protocol.screens.values():
        carried |= {*screen.qid.split(), *(each.qid.replace("#", "_").split("_")[0] for each in screen.questions)}
    assert live - carried <= {item.qid for item in conversion.items}
    assert len(live & carried) >= 0.95 * len(live)
    assert take(protocol)[0].ending
    assert name == "climate" or parse_protocol(as_yaml(protocol)).hash == protocol.hash


def test_the_routes_of_the_logic_survey_are_those_worked_out_by_hand(shared):
    protocol = qsf.convert((shared / "qualtrics" / "logic.qsf").read_bytes()).protocol

    def once(q1, q2, q3):
        """Choice 1 of QID1 leaves the block, choice 1 of QID2 skips QID3, and choice 2 of QID3 ends the survey."""
        if q1 == "1":
            return [["QID1"]], False
        if q2 == "1":
            return [["QID1"], ["QID2"], ["QID4", "QID5"]], False
        return [["QID1"], ["QID2"], ["QID3"], *([] if q3 == "2" else [["QID4", "QID5"]])], q3 == "2"

    for first, second in itertools.product(itertools.product("123", "12", "12"), repeat=2):
        names = ["q1", "q2", "q3", "q1_copy2", "q2_copy2", "q3_copy2"]
        run, pages, _ = take(protocol, dict(zip(names, first + second, strict=True)))
        route, has_left = once(*first)
        more, has_left = ([], True) if has_left else once(*second)
        assert (pages, run.finished) == (route + more, not has_left)


def test_the_consensus_games_are_shuffled_and_counted(shared):
    protocol = qsf.convert((shared / "qualtrics" / "consensus.qsf").read_bytes()).protocol
    firsts = {"QID1211623696", *(f"QID{n}" for n in range(36, 67, 5))}
    openers = set()
    for seed in range(40):
        _, pages, words = take(protocol, seed=seed)
        assert pages[:2] == [["QID1211687479"], ["QID1211687481"]] and len(pages) == 11
        assert [page[0] in firsts for page in pages[2:10]] == [True] + [False] * 7
        assert all(f"game number {n}," in words[n + 1] for n in range(2, 9))
        assert len({page[-1] for page in pages[2:10]}) == 8
        openers.add(pages[2][0])
    assert openers == firsts


def test_question_types_keep_their_codes_and_validation():
    number = {"Type": "ContentType", "ContentType": "ValidNumber", "ValidNumber": {"Min": "18", "Max": "99"}}
    grid = {"Choices": listed("Hot", "Sweet"), "Answers": listed("No", "Perhaps", "Yes")}
    other, none = {"Display": "Other", "TextEntry": "true"}, {"Display": "None", "ExclusiveAnswer": True}
    found = asked(
        converted(
            block(
                "all",
                choice(1, RecodeValues={"1": "10", "3": 30}, DataExportTag="1st drink"),
                choice(2, "Tea", other, none, selector="MAVR", validation={"ForceResponse": "OFF"}, DataExportTag=""),
                typed(3, validation=number, DataExportTag="age"),
                typed(4, validation={"Type": "MinChar", "MinChars": "5"}, DataExportTag="age"),
                question(5, "Matrix", "Likert", RecodeValues={"1": "0", "2": "1", "3": "2"}, **grid),
                question(6, "RO", "DND", Choices=listed("A", "B")),
                question(7, "CS", "VRTL", validation={"Type": "ChoicesTotal", "ChoiceTotal": "10"}, **grid),
                question(8, "MC", "NPS", Choices=[{"Display": str(n)} for n in range(11)]),
                question(
                    9, "Slider", "HSLIDER", Choices=listed(""), Configuration={"CSSliderMin": "-5", "CSSliderMax": 5}
                ),
            )
        )
    )
    assert found["q1st_drink"].option_labels == {"10": "Tea", "2": "Coffee", "30": "Water"}
    assert (found["qid2"].optional, found["qid2"].exclusive_values, "qid2_other" in found) == (True, ["3"], True)
    assert (found["age"].bounds, found["age_n2"].min_length) == ((18, 99), 5)
    assert (found["q5_2"].labels, found["q5_2"].qid) == ({0: "No", 1: "Perhaps", 2: "Yes"}, "QID5_2")
    assert [found[name].bounds for name in ("q6_1", "q7_2", "q8", "q9")] == [(1, 2), (0, 10), (0, 10), (-5, 5)]


def test_a_randomiser_of_one_is_a_factor_whose_embedded_data_is_piped_and_tested():
    story = "<b>Many</b> people were saved by the programme, as the report says."
    rating = block("rating", choice(3))
    conversion = converted(
        randomiser(
            1,
            group(setting(frame="Gain", story=story), block("a", text(1, "Good")), rating),
            group(setting(frame="Loss", story="Some died."), rating),
        ),
        block("b", text(4, "${e://Field/story}"), text(5, "Sorry", DisplayLogic=logic(field_is("frame", "Loss")))),
    )
    protocol = conversion.protocol
    assert (protocol.factors, list(asked(conversion))) == ({"frame": ["gain", "loss"]}, ["q3"])
    assert take(protocol, frame="gain")[2] == ["Good", "Which?", story.replace("<b>", "").replace("</b>", "")]
    assert take(protocol, frame="loss")[2] == ["Which?", "Some died. Sorry"]


def test_two_opposite_orders_share_their_questions():
    a, b = block("a", choice(1)), block("b", choice(2))
    protocol = converted(randomiser(1, group(setting(first="1"), a, b), group(setting(first="2"), b, a))).protocol
    assert [take(protocol, first=n)[1] for n in (1, 2)] == [[["QID1"], ["QID2"]], [["QID2"], ["QID1"]]]


def test_a_randomiser_may_show_some_of_its_parts_and_be_followed_by_an_end():
    parts = [block(f"p{n}", choice(n)) for n in (2, 3, 4)]
    flow = block("a", choice(1)), randomiser(2, *parts), branch(selected(1, 1), END), block("z", choice(5))
    protocol = converted(*flow).protocol
    routes = {tuple(page[0] for page in take(protocol, {"q1": "1"}, seed)[1][1:]) for seed in range(60)}
    assert routes == set(itertools.permutations(["QID2", "QID3", "QID4"], 2))
    assert take(protocol, {"q1": "2"})[1][-1] == ["QID5"]


def test_an_end_is_found_by_those_who_skip_the_screen_before_it():
    follow_up = typed(2, DisplayLogic=logic(selected(1, 1)))
    flow = block("a", choice(1), follow_up), branch(selected(1, 3, "NotSelected"), END), block("b", choice(3))
    runs = [take(converted(*flow).protocol, {"q1": each}) for each in "123"]
    assert [pages for _, pages, _ in runs] == [[["QID1"], ["QID2"]], [["QID1"]], [["QID1"], ["QID3"]]]
    assert [run.ending for run, _, _ in runs] == ["ended_early", "ended_early", "completed"]


def test_a_condition_that_ends_the_survey_is_no_screen_out():
    flow = randomiser(1, group(block("a", choice(1)), END), group(block("b", choice(2)))), block("c", choice(3))
    run, pages, _ = take(converted(*flow).protocol, condition="a")
    assert (pages, run.finished) == ([["QID1"]], True)


def test_and_binds_more_tightly_than_or():
    tests = selected(1, 1), selected(1, 2, Conjuction="Or"), selected(2, 1, Conjuction="And")
    protocol = converted(block("a", choice(1), choice(2), text(3, "Hi", DisplayLogic=logic(*tests)))).protocol
    shown = {a + b for a in "123" for b in "12" if len(take(protocol, {"q1": a, "q2": b})[1]) == 2}
    assert shown == {"11", "12", "21"}


def test_answers_loops_and_sums_are_piped():
    rows = {"1": {"1": "<i>cats</i>"}, "2": {"1": "dogs"}}
    point = setting(points="$e{ e://Field/points + 2 }")
    conversion = converted(
        setting(points="1"),
        block("a", choice(1), typed(2)),
        branch(selected(1, 2), point),
        branch(selected(1, 3, "NotSelected"), point),
        block(
            "b",
            text(3, "${q://QID1/ChoiceGroup/SelectedChoices}, ${q://QID2/ChoiceTextEntryValue}: ${e://Field/points}"),
        ),
        block(
            "c",
            choice(4, text="${lm://CurrentLoopNumber}: ${lm://Field/1}?"),
            Looping="Static",
            LoopingOptions={"Static": rows},
        ),
    )
    run, _, words = take(conversion.protocol, {"q1": "2", "q2": "*so*"})
    assert (words[1:], run.value("points")) == (["Coffee, *so*: 5", "1: cats?", "2: dogs?"], 5)


def test_choices_are_carried_forward_and_looped_over():
    locator = "q://QID1/ChoiceGroup/SelectedChoices"
    protocol = converted(
        block(
            "a", choice(1, selector="MAVR"), question(2, "MC", "SAVR", Choices=[], DynamicChoices={"Locator": locator})
        ),
        block("b", typed(3, "Why ${lm://Field/1}?"), Looping="Question", LoopingOptions={"Locator": locator}),
    ).protocol
    run, _, words = take(protocol, {"q1": ["1", "3"]})
    assert list(run.offered(protocol.asked["q2"].question, run.route[2]).option_labels.values()) == ["Tea", "Water"]
    assert words[2:] == ["Why Tea?", "Why Water?"]


def test_timers_become_timed_screens():
    timers = [
        question(n, "Timing", "PageTimer", Configuration={"MinSeconds": s, "MaxSeconds": "0"})
        for n, s in ((2, "5"), (4, 0))
    ]
    protocol = converted(block("a", text(1, "Read"), timers[0], None, choice(3), timers[1])).protocol
    assert (protocol.screens["a"].min_seconds, "a_2_ms" in protocol.asked) == (5, True)


def test_translations_follow_their_texts():
    german = {"DE": {"QuestionText": "Was?", "Choices": listed("Tee", "Kaffee", "Wasser")}}
    flow = block(
        "a",
        text(1, "Hello", Language={"DE": {"QuestionText": "<b>Hallo</b>"}}),
        text(2, "OK"),
        choice(3, Language=german),
    )
    conversion = qsf.convert(survey(flow, AvailableLanguages={"EN": [], "DE": []}))
    words = conversion.protocol.translations["de"]
    assert (words["Hello\n\nOK"], words["Which?"], words["Coffee"]) == ("**Hallo**\n\nOK", "Was?", "Kaffee")
    assert "language:de" in kinds(conversion)


def test_the_consent_question_is_proposed_and_can_be_refused():
    asking = choice(2, "I do not consent", "I consent", text="Do you agree?")
    content = survey(block("a", text(1, "About us"), asking), branch(selected(2, 1), END), block("b", choice(3)))
    proposed, refused = qsf.convert(content), qsf.convert(content, qsf.NO_QUESTION)
    page = proposed.protocol.consent
    assert (page.text, page.question, page.agree) == ("About us", "Do you agree?", "I consent")
    assert (proposed.items[0].key, proposed.consent, take(proposed.protocol)[1]) == (
        qsf.CONSENT_KEY,
        "QID2",
        [["QID3"]],
    )
    assert take(refused.protocol, {"q2": "1"})[0].ending == "ended_early"
    with pytest.raises(CredenceError, match="Choose one of: QID2, none"):
        qsf.convert(content, "QID3")


def test_what_cannot_be_carried_over_is_listed():
    template = "Qualtrics.SurveyEngine.addOnload(function()\n{\n/*Place your JavaScript here*/\n%s});"
    conversion = converted(
        block(
            "a",
            question(1, "HeatMap", "HeatMap"),
            text(2, '<img src="https://example.org/cat.png">', QuestionJS=template % ""),
            choice(3, QuestionJS=template % "alert(1)", Novelty=True),
            typed(4, "${date://CurrentDate/SL}", validation={"Type": "ContentType", "ContentType": "ValidEmail"}),
        ),
        {"Type": "WebService"},
    )
    assert kinds(conversion) == {
        *("QID1:type", "QID2:media:https://example.org/cat.png", "QID3:script", "QID3:setting:Novelty"),
        *("QID4:validation", "QID4:pipe:${date://CurrentDate/SL}", "FL_2:element"),
    }
    assert [(each.place, each.question) for each in conversion.items if each.key == "QID3:script"] == [("a", "q3")]


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("{{ study.title }} {% if %} {<b></b>{x}}", "{{ study.title }} {% if %} {{x}}"),
        ("2 * 3 * 4, a_b, _c_ and `d`", "2 * 3 * 4, a_b, _c_ and `d`"),
        ("1. Not a list<br># No heading", "1. Not a list # No heading"),
        ("&lt;script&gt;alert(1)&lt;/script&gt;<script>alert(2)</script>", "<script>alert(1)</script>"),
        ("[a](https://example.org) &amp;amp;", "[a](https://example.org) &amp;"),
        ("<b>Note:</b>this <a href='javascript:x()'>link</a>", "Note:this link"),
        ("<div>" * 3000 + "Deep", "Deep"),
    ],
    ids=range(7),
)
def test_text_stays_text(html, shown):
    assert take(converted(block("a", text(1, html), None, choice(2))).protocol)[2][0] == shown


def test_a_passage_is_on_the_page_only_for_those_whom_it_concerns():
    passage = text(3, "<p>Tea <b>lovers</b></p><p>only</p>", DisplayLogic=logic(selected(1, 1)))
    protocol = converted(block("a", choice(1), None, typed(2), passage)).protocol
    for answer, is_shown in (("1", True), ("2", False)):
        run = Run(protocol)
        run.submit({"consent": ["yes"]})
        run.submit({"q1": [answer]})
        page = screen_page(run, {})
        assert ("<p>Tea <strong>lovers</strong></p>" in page, page.count("<h1")) == (is_shown, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (survey(block("a", choice(1)))[:-40], "damaged or incomplete"),
        (b"\xff\xfe\xfd", "damaged"),
        (b"[" * 100_000, "nested"),
        (b'{"SurveyElements": ' + b"[" * 150 + b"]" * 150 + b"}", "nested"),
        (b" " * (qsf.MAX_BYTES + 1), "over the limit"),
        (b'{"SurveyEntry": {}}', "isn't a Qualtrics survey file"),
        (b'{"SurveyElements": [1]}', "no blocks"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(CredenceError, match=cause):
        qsf.convert(content)


def test_the_information_before_consent_and_the_farewell_after_it_go_with_it():
    farewell = branch(selected(2, 2), block("bye", text(3, "Goodbye")), END)
    asking = block("ask", choice(2, "Yes", "No", text="Do you consent?"))
    protocol = qsf.convert(
        survey(block("sheet", text(1, "About us")), asking, farewell, block("b", choice(4)))
    ).protocol
    assert (protocol.consent.text, protocol.endings["no_consent"].text) == ("About us", "Goodbye")
    assert list(protocol.screens) == ["consent", "b"]


def test_branches_within_many_branches_still_fit_a_protocol_file():
    flow = [block("last", choice(20))]
    for number in range(19, 0, -1):
        flow = [block(f"b{number}", choice(number)), branch(selected(number, 1), *flow)]
    protocol = parse_protocol(as_yaml(converted(*flow).protocol))
    answers = {f"q{number}": "1" for number in range(1, 20)}
    assert [len(take(protocol, answers | other)[1]) for other in ({}, {"q15": "2"})] == [20, 15]


def test_a_block_may_show_one_of_its_questions_between_fixed_ones():
    advanced = {"FixedOrder": ["QID1", "{~SubSet~}", "QID4"], "RandomSubSet": ["QID2", "QID3"], "TotalRandSubset": "1"}
    questions = map(choice, (1, 2, 3, 4))
    protocol = converted(
        block("a", *questions, RandomizeQuestions="Advanced", Randomization={"Advanced": advanced})
    ).protocol
    routes = [take(protocol, condition=level)[1] for level in protocol.factors["condition"]]
    assert routes == [[["QID1"], [middle], ["QID4"]] for middle in ("QID2", "QID3")]


def test_a_question_may_appear_on_the_page_of_the_answer_that_calls_for_it():
    follow_up = typed(2, DisplayLogic=logic(selected(1, 1)) | {"inPage": True})
    protocol = converted(block("a", choice(1), follow_up)).protocol
    assert protocol.screens["a"].follow_ups == {"q2"}


def test_a_matrix_of_long_lists_becomes_a_list_for_each_row():
    years = listed(*map(str, range(1950, 2000)))
    found = asked(
        converted(
            block("a", question(1, "Matrix", "Likert", SubSelector="DL", Choices=listed("A", "B"), Answers=years))
        )
    )
    assert [(each.type, len(each.options)) for each in found.values()] == [("dropdown", 50)] * 2


def test_a_requested_response_stays_optional_and_a_numbered_scale_keeps_its_numbers():
    requested = {"ForceResponse": "ON", "ForceResponseType": "RequestResponse"}
    conversion = converted(block("a", choice(1, "Not at all<br>1", "2", "Very<br>3", validation=requested)))
    scale = asked(conversion)["q1"]
    assert (scale.optional, scale.labels, scale.numbered) == (True, {1: "Not at all", 3: "Very"}, True)
    assert kinds(conversion) == {"request-response"}


def test_the_consent_page_pipes_only_what_is_fixed():
    asking = choice(1, "Yes", "No", text="Do you consent, for ${e://Field/pay} and ${rand://int/1:5} more?")
    conversion = qsf.convert(survey(setting(pay="£5"), block("a", asking), block("b", choice(2))))
    assert conversion.protocol.consent.text == "Do you consent, for £5 and […] more?"
