"""Settings of a question, a block or the survey that a protocol has no place for."""

import re

from .items import quoted
from .markup import plain
from .scope import Scope
from .survey_file import Json, as_list, as_map, as_string, at, is_on, response_rule

CARRIED_KEYS = {
    *("QuestionID", "QuestionText", "QuestionText_Unsafe", "QuestionDescription", "QuestionType", "Selector"),
    *("SubSelector", "DataExportTag", "Configuration", "Validation", "Language", "DisplayLogic", "InPageDisplayLogic"),
    *("Choices", "ChoiceOrder", "Answers", "AnswerOrder", "NextChoiceId", "NextAnswerId", "RecodeValues", "Labels"),
    *("VariableNaming", "ChoiceDataExportTags", "AnswerDataExportTag", "Randomization", "AnswerRandomization"),
    *("AdditionalQuestions", "NumberOfQuestions", "DynamicChoices", "DynamicChoicesData", "ColumnLabels", "Graphics"),
    *("GraphicsDescription", "AnswerColumns", "QuestionJS", "ChoiceGroups", "ChoiceGroupOrder"),
}
# These change only how Qualtrics' own editor and reports treat a question.
IDLE_KEYS = {"DataVisibility", "SearchSource", "AnalyzeChoices", "ChoiceTextPosition"}
IDLE_KEYS |= {"QuestionText_Safe", "QuestionDescription_Unsafe"}
LOST_KEYS = {
    "DefaultChoices": ("It starts with an answer filled in, and now starts empty.", "Say in its text what to enter."),
    "GradingData": ("Its scoring wasn't carried over.", "Add a score, or make its screen a check with a right answer."),
    "DynamicAnswers": ("Its scale points are carried forward from another question.", "Add them as options."),
}
COMMENT = re.compile(r"/\*.{0,2000}?\*/|//[^\n]*", re.DOTALL)
# The editor's empty template. No page has a button for going back, so hiding that changes nothing either.
IDLE_SCRIPT = re.compile(r"Qualtrics\.SurveyEngine\.addOn\w+\(function\(\)\{(this\.hidePreviousButton\(\);?)?\}\);?")
CARRIED_VALIDATION = ("", "None", "MinChar", "TotalChar", "CharRange", "MinChoices", "ChoiceRange", "ChoicesTotal")
SURVEY_OPTIONS = {
    "BackButton": ("People could go back. In Credence a submitted answer is final.", "Reword any text that says so."),
    "PasswordProtection": ("The survey needed a password.", "Give the link only to the people whom you invite."),
}


def note_question_losses(scope: Scope, qid: str, question: Json) -> None:
    add = scope.items.add
    script = "".join(COMMENT.sub("", as_string(question.get("QuestionJS"))[:50_000]).split())
    if IDLE_SCRIPT.sub("", script):
        remedy = "Read the script in Qualtrics, and rebuild what it did with timing, draws or scores if it matters."
        add(qid, "script", "It has JavaScript, which Credence never runs.", remedy)
    for key in (each for each in question if question[each] and each not in CARRIED_KEYS and each not in IDLE_KEYS):
        unknown = (f"Its setting {quoted(as_string(key))} wasn't carried over.", "Compare a preview with Qualtrics.")
        add(qid, f"setting:{as_string(key)}", *LOST_KEYS.get(key, unknown))
    if any(at(group, "ChoiceGroupOrder") for group in as_list(question.get("ChoiceGroups"))):
        add(qid, "groups", "Its choices stood in groups, and are now one list.", "Add a group's name to its options.")
    settings = as_map(at(question, "Validation", "Settings"))
    kind = as_string(settings.get("ContentType" if settings.get("Type") == "ContentType" else "Type"))
    if kind not in (*CARRIED_VALIDATION, "ValidNumber") and question.get("QuestionType") != "RO":
        remedy = "Say in its text what you expect, or make its screen a check."
        add(qid, "validation", f"Its validation ({quoted(kind)}) isn't applied, so other answers are accepted.", remedy)
    if response_rule(settings) == "RequestResponse":
        happened = "Qualtrics reminded people who left a question blank. Credence lets them go on."
        scope.items.add_shared(qid, "request-response", happened, "Untick “May be left blank” if you need the answer.")


def note_survey_losses(scope: Scope) -> None:
    file, add = scope.file, scope.items.add
    for key, (happened, remedy) in SURVEY_OPTIONS.items():
        if is_on(file.options.get(key)):
            add("", f"option:{key}", happened, remedy)
    for key in ("Header", "Footer"):
        if html := as_string(file.options.get(key)).strip():
            happened = f"The {key.lower()} of every page was left out: {quoted(plain(html) or html)}."
            add("", f"option:{key}", happened, "Put anything that people need to read on the consent page.")
    if at(file.options, "CustomStyles", "customCSS") or file.options.get("ExternalCSS"):
        add("", "option:css", "The survey's own stylesheet was left out.", "Preview the screens that relied on it.")
    if as_string(file.options.get("QuestionsPerPage")).strip("0"):
        happened = "The limit on questions per page isn't applied, so only page breaks start a new screen."
        add("", "option:QuestionsPerPage", happened, "Move questions to screens of their own where it matters.")
    for quota in map(as_map, file.payloads("QO")):
        happened = f"The quota {quoted(as_string(quota.get('Name')))} wasn't carried over."
        add(as_string(quota.get("ID")), "quota", happened, "Set the number of places in the study's settings.")
    if any(file.payloads("TR")):
        add("", "triggers", "The survey's email or contact list triggers were left out.", "Do these steps by hand.")
