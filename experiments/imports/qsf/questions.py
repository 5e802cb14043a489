"""A Qualtrics question as one or more of the protocol's questions."""

from collections.abc import Callable

from .choice_questions import add_choice
from .items import quoted
from .matrix_questions import add_matrix, add_side_by_side
from .number_questions import add_amounts, add_ranking, add_sliders
from .question_builder import QuestionBuilder
from .scope import Scope, Unsupported
from .survey_file import Json, as_string
from .typed_questions import add_text_entry

CARRIED: dict[str, Callable[[QuestionBuilder], None]] = {
    "DB": QuestionBuilder.add_passage,
    "MC": add_choice,
    "TE": add_text_entry,
    "Matrix": add_matrix,
    "SBS": add_side_by_side,
    "Slider": add_sliders,
    "RO": add_ranking,
    "CS": add_amounts,
}
TYPE_NAMES = {
    "Meta": "Browser details",
    "Captcha": "A captcha",
    "FileUpload": "A file upload",
    "Draw": "A signature",
    "HeatMap": "A heat map",
    "HotSpot": "A hot spot",
    "HL": "A highlight question",
    "DD": "A drill down",
    "PGR": "A pick, group and rank question",
    "SS": "A graphic slider",
}


def built(scope: Scope, qid: str, question: Json, as_number: bool) -> QuestionBuilder:
    """Raises Unsupported. `as_number` makes a text entry a number."""
    if (kind := as_string(question.get("QuestionType"))) not in CARRIED:
        raise Unsupported(TYPE_NAMES.get(kind) or f"A question of the type {quoted(kind)}")
    CARRIED[kind](builder := QuestionBuilder(scope, qid, question, as_number))
    return builder
