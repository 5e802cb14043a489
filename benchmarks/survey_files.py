"""Converting a large Qualtrics survey, and refusing files that are damaged, huge or deeply nested."""

from contextlib import suppress

from benchmarks import harness
from experiments.errors import CredenceError
from experiments.imports import qsf
from experiments.protocol.loader import as_yaml, parse_protocol
from experiments.protocol.prelaunch import check
from tests.survey_files import block, choice, listed, logic, question, randomiser, selected, survey, text, typed

QUESTIONS = 1_600


def large_survey() -> bytes:
    def words(number: int, length: int) -> str:
        sentence = f'<span style="font-size:19px;">Statement {number} is <b>about</b> the&nbsp;weather.</span> '
        return f"<div>{sentence * length}</div><div><br></div><div>How likely is it?</div>"

    def four(n: int) -> list:
        points = [f"<span>Point {point} of question {n}</span>" for point in range(7)]
        grid = {"Choices": listed(*(f"Row {row} of {n}" for row in range(4))), "Answers": listed(*points)}
        follow_up = typed(n + 3, words(n + 3, 8), DisplayLogic=logic(selected(n + 1, 1)))
        asked = [
            choice(n + 1, *points, text=words(n + 1, 8)),
            question(n + 2, "Matrix", "Likert", words(n + 2, 8), **grid),
        ]
        return [text(n, words(n, 20)), *asked, None, follow_up]

    blocks = [block(f"block {n}", *four(n)) for n in range(1, QUESTIONS, 4)]
    return survey(*blocks[:-40], randomiser(1, *blocks[-40:-20]), randomiser(20, *blocks[-20:]))


def measure(scale: float) -> None:
    content = large_survey()
    with harness.timed(f"Converting {QUESTIONS:,} questions in {len(content) / 1e6:.1f} MB (target: 10 s)"):
        protocol = qsf.convert(content).protocol
    with harness.timed("Writing its protocol file and reading it again"):
        parse_protocol(as_yaml(protocol))
    with harness.timed("Its pre-launch check"):
        check(protocol)
    bad = {"damaged": content[:-100], "huge": content * 10, "deeply nested": b"[" * 1_000_000}
    bad["dense"] = b"[" + b"0," * 9_000_000 + b"0]"
    for name, each in bad.items():
        with harness.timed(f"Refusing a {name} file"), suppress(CredenceError):
            qsf.convert(each)
