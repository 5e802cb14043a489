"""Random surveys, walked both as Qualtrics describes its logic and as the protocol that they become."""

from random import Random

import pytest

from experiments.imports import qsf
from experiments.protocol.run import Run
from tests.survey_files import END, block, branch, choice, field_is, group, logic, selected, setting, survey


class RandomSurvey:
    def __init__(self, seed):
        self.rng, self.count = Random(seed), 0
        self.flow = [self.block(), *self.elements(depth=0), self.block()]

    def test(self):
        rng = self.rng
        if rng.random() < 0.3:
            return field_is("mood", rng.choice("ab"), rng.choice(["EqualTo", "NotEqualTo"]))
        operator = rng.choice(["Selected", "NotSelected", "Displayed", "NotDisplayed"])
        return selected(rng.randint(1, self.count), rng.randint(1, 2), operator)

    def block(self):
        rng, questions, last = self.rng, [], self.count + self.rng.randint(1, 3)
        for number in range(self.count + 1, last + 1):
            keys = {"DisplayLogic": logic(self.test())} if self.count and rng.random() < 0.3 else {}
            targets = ["ENDOFBLOCK", "ENDOFSURVEY", *(f"QID{n}" for n in range(number + 1, last + 1))]
            keys["skips"] = [
                {
                    "ChoiceLocator": f"q://QID{number}/SelectableChoice/{rng.randint(1, 3)}",
                    "Condition": rng.choice(["Selected", "NotSelected"]),
                    "SkipToDestination": rng.choice(targets),
                }
                for _ in range(rng.choice([0, 0, 0, 1, 2]))
            ]
            questions += [choice(number, **keys), *[None] * rng.randint(0, 1)]
            self.count = number
        return block(f"b{last}", *questions)

    def elements(self, depth):
        made = []
        for kind in self.rng.choices(["block", "branch", "set", "group"], [3, 3 - depth, 2, depth < 2], k=3 - depth):
            if kind == "branch":
                test = self.test()
                made.append(branch(test, *self.elements(depth + 1), *[END] * (self.rng.random() < 0.4)))
            elif kind == "group":
                made.append(group(*self.elements(depth + 1)))
            else:
                made.append(self.block() if kind == "block" else setting(mood=self.rng.choice("ab")))
        return made


def route_in_qualtrics(flow, answers):
    shown, fields = [], {}

    def holds(test):
        name = test.get("Operator") or test["Condition"]
        if test.get("LogicType") == "EmbeddedField":
            return (fields.get("mood") == test["RightOperand"]) != name.startswith("Not")
        *_, qid, _, id_ = (test.get("LeftOperand") or test["ChoiceLocator"]).split("/")
        return (qid in shown and ("Displayed" in name or answers[qid] == id_)) != name.startswith("Not")

    def goes_on(element):
        target = None
        for each in filter(None, element.get("questions", [])):
            if target in (None, each["QuestionID"]):
                target = None
                if "DisplayLogic" not in each or holds(each["DisplayLogic"]["0"]["0"]):
                    shown.append(each["QuestionID"])
                    target = next((skip["SkipToDestination"] for skip in each["skips"] if holds(skip)), None)
        fields.update({each["Field"]: each["Value"] for each in element.get("EmbeddedData", [])})
        if "BranchLogic" in element and not holds(element["BranchLogic"]["0"]["0"]):
            return True
        return element is not END and target != "ENDOFSURVEY" and all(map(goes_on, element.get("Flow", [])))

    all(map(goes_on, flow))
    return shown


def route_here(protocol, answers):
    run, shown = Run(protocol), []
    run.submit({"consent": ["yes"]})
    while not run.ending:
        questions = run.current.screen.questions
        given = run.submit({each.name: [answers[each.qid]] for each in questions}).answers
        shown += [each.qid for each in questions if each.name in given]
    return shown


@pytest.mark.parametrize("first", [0, 40])
def test_people_meet_the_same_questions(first):
    for seed in range(first, first + 40):
        made = RandomSurvey(seed)
        conversion = qsf.convert(survey(*made.flow), qsf.NO_QUESTION)
        if any("long-logic" in item.key for item in conversion.items):
            continue
        for _ in range(25):
            answers = {f"QID{n}": made.rng.choice("123") for n in range(1, made.count + 1)}
            assert route_here(conversion.protocol, answers) == route_in_qualtrics(made.flow, answers), seed
