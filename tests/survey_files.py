"""Small Qualtrics survey files and downloads, written by hand in the shapes that Qualtrics exports."""

import csv
import io
import json


def listed(*labels):
    return {str(n): each if isinstance(each, dict) else {"Display": each} for n, each in enumerate(labels, start=1)}


def question(number, kind, selector, text="Which?", validation=None, **keys):
    usual = {"QuestionID": f"QID{number}", "DataExportTag": f"Q{number}", "QuestionText": text, "Language": []}
    settings = {"ForceResponse": "ON", "Type": "None"} | (validation or {})
    return usual | {"QuestionType": kind, "Selector": selector, "Validation": {"Settings": settings}} | keys


def choice(number, *labels, selector="SAVR", **keys):
    return question(number, "MC", selector, Choices=listed(*labels or ("Tea", "Coffee", "Water")), **keys)


def text(number, words, **keys):
    return question(number, "DB", "TB", words, **keys)


def typed(number, words="Why?", **keys):
    return question(number, "TE", "SL", words, **keys)


def logic(*tests):
    return {"0": {str(n): each for n, each in enumerate(tests)} | {"Type": "If"}, "Type": "BooleanExpression"}


def selected(number, choice_id, operator="Selected", **keys):
    locator = f"q://QID{number}/SelectableChoice/{choice_id}"
    return {"LogicType": "Question", "Operator": operator, "LeftOperand": locator} | keys


def field_is(name, value, operator="EqualTo"):
    return {"LogicType": "EmbeddedField", "LeftOperand": name, "Operator": operator, "RightOperand": value}


def setting(**fields):
    settings = [{"Type": "Custom", "Field": name, "Value": value} for name, value in fields.items()]
    return {"Type": "EmbeddedData", "EmbeddedData": settings}


def block(name, *questions, **options):
    """None among the questions is a page break. A question's `skips` are its skip logic."""
    return {"Type": "Standard", "ID": f"BL_{name}", "name": name, "questions": questions, "options": options}


def group(*flow):
    return {"Type": "Group", "Description": "Untitled Group", "Flow": list(flow)}


def branch(test, *flow):
    return {"Type": "Branch", "BranchLogic": logic(test), "Flow": list(flow)}


def randomiser(count, *flow):
    return {"Type": "BlockRandomizer", "SubSet": str(count), "EvenPresentation": True, "Flow": list(flow)}


END = {"Type": "EndSurvey"}


def survey(*flow, **options):
    blocks, questions, ids = {}, {}, []

    def placed(element):
        ids.append(flow_id := f"FL_{len(ids) + 1}")
        if "questions" not in element:
            return element | {"FlowID": flow_id, "Flow": list(map(placed, element.get("Flow", [])))}
        elements = []
        for each in element["questions"]:
            own = {"QuestionID": each["QuestionID"], "SkipLogic": each.get("skips", [])} if each else {}
            elements.append({"Type": "Question" if each else "Page Break"} | own)
            questions.update({each["QuestionID"]: {k: v for k, v in each.items() if k != "skips"}} if each else {})
        own = {"Description": element["name"], "BlockElements": elements, "Options": element["options"]}
        blocks[element["ID"]] = {"Type": "Standard", "ID": element["ID"]} | own
        return {"Type": "Standard", "ID": element["ID"], "FlowID": flow_id}

    payloads = [("FL", {"Type": "Root", "Flow": list(map(placed, flow))}), ("BL", list(blocks.values()))]
    payloads += [("SO", options), *(("SQ", each) for each in questions.values())]
    elements = [{"Element": name, "Payload": payload} for name, payload in payloads]
    entry = {"SurveyName": "Drinks", "SurveyLanguage": "EN"}
    return json.dumps({"SurveyEntry": entry, "SurveyElements": elements}).encode()


def download(columns, as_text=False):
    """`columns` gives the cells under each ImportId, or under `ImportId/choiceId`."""
    count = len(next(iter(columns.values())))
    own = {"_recordId": [f"R_{n}" for n in range(count)], "status": ["IP Address" if as_text else "0"] * count}
    names = ["ResponseId", "Status", *(key.replace("QID", "Q").replace("/", "_") for key in columns)]
    ids = [json.dumps(dict(zip(("ImportId", "choiceId"), key.split("/"), strict=False))) for key in own | columns]
    wording = ["Response ID", "Response Type", *[""] * len(columns)]
    csv.writer(out := io.StringIO()).writerows([names, wording, ids, *zip(*(own | columns).values(), strict=True)])
    return out.getvalue().encode()
