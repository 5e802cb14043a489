import re
from random import Random
from typing import ClassVar, Literal

from experiments.protocol.questions.base import AnswerError, Description, Question, Value


class TimeOfDay(Question):
    """A time on the 24-hour clock."""

    type: Literal["time_of_day"]

    type_label: ClassVar[str] = "Time of day"
    is_typed: ClassVar[bool] = True

    def convert(self, sent: list[str]) -> Value:
        if not (time := re.fullmatch(r"([01]?\d|2[0-3])[:.]([0-5]\d)", sent[0].strip())):
            raise AnswerError("not_a_time", "Enter a time such as 22:30")
        return f"{time[1]:0>2}:{time[2]}"

    def describe(self) -> Description:
        return Description("text", "from 00:00 to 23:59")

    def simulate(self, rng: Random) -> Value:
        return f"{rng.randrange(24):02}:{rng.randrange(60):02}"
