from experiments.imports import qsf
from experiments.studies import lifecycle
from tests.survey_files import block, choice, group, listed, question, randomiser, setting, survey, text, typed

COUNT = setting(count="$e{ e://Field/count + 1 }")
GRID = question(3, "Matrix", "Likert", Choices=listed("Hot", "Sweet"), Answers=listed("No", "Yes"))
SURVEY = survey(
    block("a", text(1, "One line<br>and another"), choice(2), text(7, "<p>Now</p><ul><li>this</li></ul>"), GRID),
    randomiser(2, *(group(COUNT, block(f"p{n}", typed(n, "Why, ${e://Field/count}?"))) for n in (4, 5, 6))),
)


def test_saving_untouched_forms_keeps_what_came_from_qualtrics(editor_of, owner):
    study = lifecycle.create_study(protocol := qsf.convert(SURVEY).protocol, "drinks", by=owner)
    flow = [each.node for each in protocol.placements if each.path[0] == "flow"]
    for page in [*(f"{type(node).__name__.lower()}/{node.name}/" for node in flow), "part/about/"]:
        assert editor_of(study).open(page).save() == protocol, page


def test_a_position_follows_its_group_to_a_new_name(editor_of, owner):
    study = lifecycle.create_study(qsf.convert(SURVEY).protocol, "drinks", by=owner)
    protocol = editor_of(study).open("group/p4/").save({"group": "first"})
    assert protocol.asked["q4"].question.label == "Why, {{ first.position }}?"
