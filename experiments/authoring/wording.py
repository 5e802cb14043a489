"""The protocol's keys and parts in a researcher's words."""

import re

from jinja2 import nodes as syntax

from experiments.protocol.errors import Path
from experiments.protocol.expressions import as_text, syntax_tree
from experiments.protocol.flow import Screen
from experiments.protocol.questions import TYPES
from experiments.protocol.text import PIPE

from .edits import Document, kind_of, name_of

QUESTION_TYPES = {name: model.type_label for name, model in TYPES.items()}
# A page of the editor for each, with its title and what one entry is called.
SECTIONS = {
    "about": ("Title, length and pay", ""),
    "consent": ("Consent", ""),
    "debrief": ("Debrief", ""),
    "factors": ("Conditions", "factor"),
    "variables": ("Shared texts and values", "shared value"),
    "draws": ("Random draws", "draw"),
    "scores": ("Scores", "score"),
    "analyses": ("Hypotheses", "hypothesis"),
    "exclusions": ("Exclusion rules", "exclusion rule"),
    "incentives": ("Bonuses", "bonus"),
    "endings": ("Endings", "ending"),
}
# By key, or by `Model.key` where a key means different things. A key that isn't here is shown as it is spelt.
LABELS = {
    "Protocol.title": "Title that participants see",
    "description": "Note for your team",
    "family": "Analysis",
    "minutes": "Length in minutes",
    "reward": "Pay",
    "contact": "Contact details",
    "deception": "Participants are misled",
    "progress": "Show a progress bar",
    "stand_ins": "Stand-in screens",
    "title": "Heading",
    "caption": "Small line above the heading",
    "question": "Question",
    "recording": "Notice of what is recorded",
    "agree": "Words for yes",
    "keep": "Words for yes",
    "decline": "Words for no",
    "withdraw": "Words for no",
    "screen": "Name of the screen",
    "group": "Name of the group",
    "loop": "Name of the loop",
    "over": "Table of materials",
    "where": "Use only rows where",
    "sample": "Rows per person",
    "same_items_as": "Rows",
    "own_sample": "Its rows are meant to differ from those of an earlier loop over this table",
    "shuffle": "Random order for each person",
    "reverse_if": "Reverse the order if",
    "when": "Show only if",
    "Row.when": "Ask only if",
    "Option.when": "Offer only if",
    "TextGrid.rows": "Boxes",
    "Exit.when": "Leave if",
    "Exclusion.when": "Exclude if",
    "Ending.when": "Use in place of the usual ending if",
    "check": "This screen is a check",
    "kind": "Kind of check",
    "tries": "Tries allowed",
    "Check.ending": "On failing, go to",
    "ending": "Go to",
    "end_if": "Early exits",
    "stimulus": "Timed stimulus",
    "stimulus_seconds": "Seconds for the stimulus",
    "record_time": "Record the time",
    "untitled": "Show no heading",
    "qid": "ID in Qualtrics",
    "Group.sample": "Parts per person",
    "Passage.label": "Text",
    "min_seconds": "Least time in seconds",
    "deadline_seconds": "Deadline in seconds",
    "promises": "Promises the bonus",
    "reveals": "Reveals the role for the bonus",
    "label": "Question",
    "Row.label": "Statement",
    "Option.label": "Option",
    "Score.label": "Description",
    "value": "Value in the data",
    "name": "Name in the data",
    "hint": "Help below the question",
    "optional": "May be left blank",
    "measure": "Role in the analysis",
    "correct": "Correct answer",
    "min": "Lowest",
    "max": "Highest",
    "whole": "Whole numbers only",
    "left": "Label at the low end",
    "right": "Label at the high end",
    "labels": "Labels of the points",
    "numbered": "Show numbers beside labels",
    "rows": "Statements",
    "Entry.label": "Row",
    "Ranking.rows": "Things to rank",
    "Amounts.rows": "What the total is shared among",
    "total": "Total",
    "several": "Several ticks in each row",
    "other": "Opens a text box, as “Other” does",
    "other_optional": "The text box of an “Other” option may be left empty",
    "exclusive": "Can only be ticked by itself, like “None of these”",
    "keep_place": "Keeps its place in a random order",
    "min_ticks": "Fewest ticks",
    "max_ticks": "Most ticks",
    "prefer_not_to_say": "Offer “Prefer not to say”",
    "prefer_not_label": "Other words for “Prefer not to say”",
    "lines": "Height in lines",
    "min_length": "Fewest characters",
    "max_length": "Most characters",
    "items": "Answers that count",
    "reverse": "Reverse-scored answers",
    "method": "Combine by",
    "claim": "What you expect",
    "contrasts": "Planned contrasts",
    "rule": "Name in the data",
    "reason": "Reason",
    "promise": "Wording of the promise",
    "role": "Role that earns it",
    "owed_after": "Owed once past",
    "won_if": "Paid only if",
    "Incentive.formula": "Formula for its size",
    "Draw.type": "What is drawn",
    "Draw.label": "Description",
    "Draw.at": "Drawn on reaching",
    "Draw.after": "Or drawn after answering",
    "same_for": "One draw for all rows that agree in the column",
    "hidden_until": "No text may show it until past",
    "percent": "Chance of the first outcome, in percent",
    "decimals": "Decimal places",
    "Draw.of": "Loop",
    "action": "What the recruiter should do",
    "Ending.debrief": "Show the debrief's text too",
    "review": "Pay after review",
    "request_return": "Ask for a return",
    "screen_out": "Screen out, with payment",
}


def label(key: str, model: str = "") -> str:
    return LABELS.get(f"{model}.{key}") or LABELS.get(key) or key.replace("_", " ").capitalize()


def gist(text: str) -> str:
    """Markdown with pipes as a short plain line: `{{ event.text | upper }}` becomes `[event text]`."""
    plain = PIPE.sub(lambda match: f"[{_in_words(syntax_tree(match[1].strip()))}]", text)
    plain = " ".join(re.sub(r"[*`]|^[#>]+", "", plain, flags=re.MULTILINE).split())
    return plain if len(plain) <= 110 else f"{plain[:109]}…"


def _in_words(node: syntax.Node | None) -> str:
    match node:
        case syntax.Const():
            return as_text(node.value)
        case syntax.Name():
            return node.name.replace("_", " ")
        case syntax.Getattr():
            return f"{_in_words(node.node)} {node.attr.replace('_', ' ')}"
        case syntax.Filter():
            return _in_words(node.node)
        case syntax.CondExpr():
            return " or ".join(filter(None, map(_in_words, (node.expr1, node.expr2))))
    return "a computed value" if node else ""


def heading(screen: Screen) -> str:
    """What a researcher knows a screen by. A heading that is all piped says little."""
    if screen.questions and not re.search(r"\w", PIPE.sub("", screen.title)):
        return gist(screen.questions[0].label)
    return gist(screen.title or screen.text)


def locate(document: Document, path: Path) -> tuple[str, str, str]:
    """The kind and name of the editor's page for this path, and what to call the place in a sentence."""
    section = str(path[0]) if path else "about"
    if section == "flow" and len(path) > 1:
        node = document
        while len(path) > 1 and path[0] == "flow":
            node, path = node["flow"][path[1]], path[2:]
        return kind_of(node), name_of(node), f"the {kind_of(node)} “{name_of(node)}”"
    if section == "materials" and len(path) > 1:
        return section, str(path[1]), f"the table “{path[1]}”"
    if section == "translations" and len(path) > 1:
        return "", "", f"the translation “{path[1]}”, under Languages"
    if section in ("consent", "debrief"):
        return "section", section, f"the {section} page"
    if section in SECTIONS and len(path) > 1:
        name = document[section][path[1]].get("rule") if section == "exclusions" else path[1]
        return "section", section, f"the {SECTIONS[section][1]} “{name}”"
    return "", "", "the study"
