"""Question types. Each parses what was sent, describes itself for the codebook and answers itself.

A type renders through `templates/participant/questions/<type>.html`. To add one, write both and give the class
a line in `LISTED`.
"""

# ruff: noqa: F401
from functools import reduce
from operator import or_
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, get_args

from pydantic import Field

from .base import DECLINED, LIST_SEPARATOR, AnswerError, Description, Question, Value, Values
from .choices import Choice, MultipleChoice, Option
from .free_text import FreeText
from .numbers import Number, Slider
from .scales import Matrix, Scale

LISTED = [
    "choices:Choice",
    "choices:MultipleChoice",
    "choices:Dropdown",
    "scales:Scale",
    "scales:Matrix",
    "choice_grids:ChoiceGrid",
    "numbers:Number",
    "numbers:Slider",
    "rankings:Ranking",
    "amounts:Amounts",
    "free_text:FreeText",
    "text_grids:TextGrid",
    "passages:Passage",
]
_models = [resolve_name(f"{__name__}.{path}") for path in LISTED]
TYPES: dict[str, type[Question]] = {get_args(model.model_fields["type"].annotation)[0]: model for model in _models}
"""By what a protocol writes after `type:`, in the order that the editor offers them."""

if TYPE_CHECKING:
    AnyQuestion = Question
else:
    AnyQuestion = Annotated[reduce(or_, _models), Field(discriminator="type")]
