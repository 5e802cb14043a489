"""One of each kind of question that surveys commonly need."""

from tests.taking_part import protocol


def rows(*names):
    return [{"name": name, "label": name.capitalize()} for name in names]


def screen(name, *questions, **more):
    return {"screen": name, "title": name.capitalize(), "questions": list(questions)} | more


OTHER = {"value": "other", "label": "Something else", "other": True}
NONE = {"value": "none", "label": "None of these", "exclusive": True}
DECLINABLE = {"prefer_not_to_say": True}
JOB = {"name": "job", "type": "choice", "label": "Your work?", "options": ["Office", "Farm", OTHER], **DECLINABLE}
NEWS = {"name": "news", "type": "multiple_choice", "label": "News from?", "max_ticks": 2, "shuffle": True}
NEWS["options"] = ["TV", "Radio", "Web", OTHER, NONE]
COUNTRY = {"name": "country", "type": "dropdown", "label": "Where?", "options": ["Chad", "Peru", OTHER], **DECLINABLE}
INCOME = {"name": "income", "type": "number", "label": "Your income?", "max": 900, **DECLINABLE}
MOOD = {"name": "mood", "type": "matrix", "label": "Do you feel?", "rows": rows("calm", "glad"), **DECLINABLE}
WORRIES = {"name": "worries", "type": "ranking", "label": "Rank these", "rows": rows("fire", "flood", "theft")}
CHANCES = {"name": "chances", "type": "amounts", "label": "Prices will", "unit": "%"}
CHANCES["rows"] = rows("fall", "stay", "rise")
USES = {"name": "uses", "type": "choice_grid", "label": "Used for?", "rows": rows("car", "bike"), "several": True}
USES["options"] = ["Work", "Fun", NONE]
SMOKES = {"name": "smokes", "type": "choice", "label": "Do you smoke?", "options": ["yes", "no"]}
DAILY = {"name": "daily", "type": "slider", "label": "How many a day?", "when": 'smokes == "yes"', **DECLINABLE}
ALL = [JOB, NEWS, COUNTRY, INCOME, MOOD, WORRIES, CHANCES, USES, SMOKES, DAILY]


def asking(*questions, **more):
    return protocol(screen("survey", *questions), {"screen": "last", "title": "Nearly done"}, **more)
