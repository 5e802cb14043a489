"""A question's texts as Markdown, with piped text turned into pipes."""

import re
from typing import Any

from experiments.protocol.base import MAX_TEXT
from experiments.protocol.text import MAX_PIPES

from .items import quoted
from .locators import as_formula, calculation, cases_of, checked, question_parts
from .logic import formula_of, literal
from .markup import as_markdown, escaped, plain
from .names import slug
from .scope import Cases, Scope, Term, Unsupported
from .survey_file import Json, as_map, as_string, at
from .words import Words

PIPED = re.compile(r"\$e\{((?:[^{}]|\$\{[^{}]*\}){0,2000})\}|\$\{(\w+://[^{}]{0,300})\}")
# Private characters, which pass through the HTML's conversion as words do.
HELD = re.compile("\ue000x(\\d+)x\ue001")
HELD_IN_LINK = re.compile("\\]\\([^)\\s]*\ue000[^)\\s]*\\)|<https?:[^>\\s]*\ue000[^>\\s]*>")
LONGEST_LITERAL = 40
MAX_VARIABLES = 200


def words_of(scope: Scope, qid: str, question: Json, *keys: str, inline: bool = True) -> Words:
    """The text at these keys of a question, with its translations."""
    pipes: dict[str, str] = {}
    text = markdown_of(scope, qid, at(question, *keys), inline, pipes)
    others = {code: at(each, *keys) for code, each in as_map(question.get("Language")).items()}
    return Words(text, {code: markdown_of(scope, qid, html, inline, pipes) for code, html in others.items() if html})


def markdown_of(scope: Scope, qid: str, html: Any, inline: bool = False, pipes: dict[str, str] | None = None) -> str:
    """`pipes` lets a translation have just the pipes of its original."""
    held: list[re.Match[str]] = []
    made = {} if pipes is None else pipes

    def hold(found: re.Match[str]) -> str:
        held.append(found)
        return f"\ue000x{len(held) - 1}x\ue001"

    def fill(found: re.Match[str]) -> str:
        piped = held[int(found[1])]
        is_alone = not inline and found[0] in text.split("\n\n")
        if piped[0] not in made:
            made[piped[0]] = _pipe(scope, qid, piped, is_alone)
        return made[piped[0]]

    def unfilled(found: re.Match[str]) -> str:
        remedy = "Check that the link works without it, or change the link."
        scope.items.add(qid, "link", "A value is piped into a link's address, which Credence doesn't allow.", remedy)
        return HELD.sub("", found[0])

    markup = as_markdown(PIPED.sub(hold, as_string(html).replace("\ue000", "")), inline)
    for address in markup.media:
        note_medium(scope, qid, HELD.sub(lambda found: held[int(found[1])][0], address))
    if markup.has_code:
        happened = "Its text holds a script, a form field or hidden content, which was left out."
        scope.items.add(qid, "html-code", happened, "Preview the screen, and rebuild whatever people need to see.")
    if markup.lost_style:
        happened = "Colours, underlining and similar styling were removed, and the words were kept."
        scope.items.add_shared(qid, "styling", happened, "If a text relies on them, reword it or use bold or italics.")
    text = HELD_IN_LINK.sub(unfilled, markup.text)
    filled = HELD.sub(fill, text)
    if len(filled) > MAX_TEXT or filled.count("{{") > MAX_PIPES:
        limits = f"{MAX_TEXT:,} characters or {MAX_PIPES} piped values"
        scope.items.add(qid, "long-text", f"Its text has over {limits}, so it was cut.", "Add the rest as a passage.")
        return "{{".join(filled[:MAX_TEXT].split("{{")[: MAX_PIPES + 1][: -1 if "{{" in filled else None])
    return filled


def note_medium(scope: Scope, qid: str, address: str) -> None:
    where = f" It is at {address[:300]}" if address and not address.startswith("data:") else ""
    scope.items.add(
        qid,
        f"media:{address[-90:]}",
        f"It shows a picture, sound, video or other page that isn't in the file. A placeholder marks the place.{where}",
        "Download the file, upload it on the Design tab, and put it in place of the words in square brackets.",
    )


def _pipe(scope: Scope, qid: str, piped: re.Match[str], is_alone: bool) -> str:
    try:
        if any(question_parts(each)[0] in scope.on_page for each in re.findall(r"q://[^\s{}]+", piped[0])):
            raise Unsupported("an answer on its own page")
        cases: Cases = [(True, calculation(scope, piped[1]))] if piped[2] is None else cases_of(scope, piped[2])
        return _written(scope, qid, cases, (piped[2] or "").rpartition("/")[2], is_alone)
    except Unsupported as cause:
        happened = f"Its text pipes {cause}. It now shows […] there."
        scope.items.add(qid, f"pipe:{piped[0]}", happened, "Reword the text, or pipe an earlier answer instead.")
        return "[…]"


def _written(scope: Scope, qid: str, cases: Cases, name: str, is_alone: bool) -> str:
    if len(cases) == 1:
        term = cases[0][1]
        if term.html is not None and (term.formula not in scope.document["variables"] or "<" in term.html):
            return markdown_of(scope, qid, term.html, inline=not is_alone)
        if scope.loop and term.formula.startswith(f"{scope.loop.name}.field_"):
            return _loop_field(scope, qid, term, name, is_alone)
        return term.template or _braced(f'{term.formula} | default("")' if term.may_be_missing else term.formula)
    pipes = []
    for condition, term in (each for each in cases if each[1].html != ""):
        value = _stored(scope, qid, term.html, name, is_alone) if term.html else as_formula(scope, [(True, term)])
        bare = value.removesuffix(" | markdown") + (' | default("")' if term.may_be_missing else "")
        choice = f"{bare} if {formula_of(condition)}"
        pipes.append(_braced(f"({choice}) | markdown" if value.endswith(" | markdown") else choice))
    return "".join(pipes)


def _stored(scope: Scope, qid: str, html: str, name: str, is_alone: bool) -> str:
    """A long text goes among the shared values, where it is easy to edit."""
    text = markdown_of(scope, qid, html, inline=not is_alone)
    is_markdown = is_alone and text != escaped(plain(html))
    if not is_markdown:
        text = _as_plain(scope, qid, html)
    if len(text) <= LONGEST_LITERAL and not is_markdown:
        return literal(text)
    variables = scope.document["variables"]
    if not (key := next((key for key, value in variables.items() if value == text), "")):
        if len(variables) >= MAX_VARIABLES:
            raise Unsupported(f"{quoted(name)}, for which there is no room among the shared values")
        variables[key := scope.names.new(slug(f"{name} text"))] = text
    return f"{key} | markdown" if is_markdown else key


def _loop_field(scope: Scope, qid: str, term: Term, number: str, is_alone: bool) -> str:
    assert scope.loop
    cells = [as_string(row.get(number)) for row in scope.loop.rows.values()]
    if any("${" in cell for cell in cells):
        happened = f"Field {number} of its loop holds piped text, which a table of materials shows as it is written."
        scope.items.add(qid, f"loop-pipe:{number}", happened, "Move the piped value into the screen's own text.")
    fallback = ' | default("")' if term.may_be_missing else ""
    if is_alone and any("<" in cell for cell in cells):
        scope.loop.columns[number] = True
        for cell in cells:
            markdown_of(scope, qid, PIPED.sub("", cell))
        return _braced(f"{term.formula}_markdown{fallback} | markdown")
    for cell in cells:
        _as_plain(scope, qid, cell)
    return _braced(term.formula + fallback)


def _as_plain(scope: Scope, qid: str, html: str) -> str:
    if "<" in html and markdown_of(scope, qid, PIPED.sub("", html), inline=True) != escaped(plain(html)):
        happened = "A value that is piped within a sentence lost its bold, italics or links."
        scope.items.add_shared(qid, "piped-styling", happened, "Put the emphasis around the piped value instead.")
    return plain(html)[:MAX_TEXT]


def _braced(formula: str) -> str:
    return f"{{{{ {checked(formula)} }}}}"
