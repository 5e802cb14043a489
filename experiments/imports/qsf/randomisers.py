"""Rearranges randomisers, within the flow or within a block, into the forms that a protocol has."""

from .names import slug
from .scope import Scope
from .survey_file import (
    BLOCKS,
    Json,
    SurveyFile,
    as_figure,
    as_list,
    as_map,
    as_string,
    at,
    elements_of,
    flow_of,
    kind_of,
    qids_of,
)

PART = "part of a block"
"""The type of a flow element that holds some of a block's questions."""
SHUFFLED, SAMPLED = "{~Randomized~}", "{~SubSet~}"
UNNAMED = ("", "New Branch", "Untitled Group")


def label_of(file: SurveyFile, element: Json) -> str:
    """A name for a part of the flow: its own, or else that of its first block."""

    def words(each: Json) -> str:
        own = as_string((file.block_of(each) or each).get("Description"))
        return own if own not in UNNAMED else next(filter(None, map(words, flow_of(each))), "")

    return slug(words(element), "group")[:25].rstrip("_")


def alternatives(randomiser: Json) -> list[Json]:
    """The parts of which one is shown. Randomisers within it give their own, if all are then equally likely."""
    parts = flow_of(randomiser)
    if all(kind_of(each) == kind_of(randomiser) and as_figure(each.get("SubSet")) == 1 for each in parts):
        inner = list(map(alternatives, parts))
        if len(set(map(len, inner))) == 1 and inner[0]:
            return [each for own in inner for each in own]
    return parts


def _block_id(element: Json) -> str:
    return as_string(element.get("ID")) if kind_of(element) in BLOCKS else ""


def hoisted(flows: list[list[Json]]) -> tuple[list[Json], list[list[Json]], list[Json]]:
    """Takes out the blocks with which every alternative starts or ends, so that their answers share columns."""

    def is_shared(index: int) -> bool:
        return all(flows) and len(ids := {_block_id(flow[index]) for flow in flows}) == 1 and "" not in ids

    before: list[Json] = []
    after: list[Json] = []
    while is_shared(-1):
        after.insert(0, flows[0][-1])
        flows = [flow[:-1] for flow in flows]
    while is_shared(0):
        before.append(flows[0][0])
        flows = [flow[1:] for flow in flows]
    return before, flows, after


def is_counterbalanced(flows: list[list[Json]]) -> list[Json]:
    """The blocks, if two alternatives show the same ones in opposite orders."""
    blocks = [[each for each in flow if kind_of(each) != "EmbeddedData"] for flow in flows]
    ids = [list(map(_block_id, each)) for each in blocks]
    is_set_first = all(flow[len(flow) - len(own) :] == own for flow, own in zip(flows, blocks, strict=True))
    return blocks[0] if len(ids) == 2 and is_set_first and all(ids[0]) and ids[0] == ids[1][::-1] else []


def as_randomisers(scope: Scope, block: Json) -> list[Json]:
    """A block as a flow. If its questions are randomised, each of those becomes a part of a randomiser."""
    kind, id_ = as_string(at(block, "Options", "RandomizeQuestions")), as_string(block.get("ID"))
    elements = {as_string(each.get("QuestionID")): each for each in elements_of(block)}
    questions = [qid for qid in qids_of(block) if at(scope.file.questions.get(qid), "QuestionType") != "Timing"]
    if kind in ("", "false") or len(questions) < 2:
        return [block | {"Type": PART}]
    settings = as_map(at(block, "Options", "Randomization", "Advanced"))

    def listed(key: str) -> list[str]:
        return list(map(as_string, as_list(settings.get(key))))

    def part(qids: list[str], name: object) -> Json:
        return {"Type": PART, "Description": name, "BlockElements": [elements.get(each, {}) for each in qids]}

    if kind == "Advanced":
        slots, pools = listed("FixedOrder"), {SHUFFLED: listed("RandomizeAll"), SAMPLED: listed("RandomSubSet")}
        known = {*slots, *pools[SHUFFLED], *pools[SAMPLED], *listed("Undisplayed")}
        slots += [each for each in qids_of(block) if each not in known]
        for qid in set(listed("Undisplayed")).intersection(questions):
            scope.items.add(qid, "undisplayed", "Its block's randomisation never shows it.", "Add it if you need it.")
    else:
        only = SAMPLED if kind == "RandomWithOnlyX" else SHUFFLED
        slots, pools = [only], {only: qids_of(block)}
    slots += [slot for slot, pool in pools.items() if pool and slot not in slots]
    flow, fixed = [], []
    for slot in [*slots, None]:
        if slot is not None and slot not in (SHUFFLED, SAMPLED):
            fixed.append(slot)
            continue
        if (pool := [each for each in pools.pop(slot or "", []) if each in elements]) or slot is None:
            flow += [part(fixed, block.get("Description"))] if fixed else []
            fixed = []
        timers = [part([each], "") for each in pool if each not in questions]
        parts = [
            part([qid], at(scope.file.questions.get(qid), "DataExportTag")) | {"FlowID": qid}
            for qid in pool
            if qid in questions
        ]
        count = settings.get("TotalRandSubset") if slot == SAMPLED else len(parts)
        flow += [{"Type": "BlockRandomizer", "FlowID": id_, "SubSet": count, "Flow": parts}, *timers] if pool else []
    is_paged = as_figure(settings.get("QuestionsPerPage")) == 1 and not any(
        e.get("SkipLogic") for e in elements.values()
    )
    if not is_paged or kind == "Advanced":
        scope.items.add(
            id_,
            "question-order",
            "The block's randomised questions each have a screen of their own now, and come one after another. "
            "Skip logic among them doesn't carry from one screen to the next.",
            "Preview the block. To have statements in a random order on one screen, make them the rows of a grid.",
        )
    return flow
