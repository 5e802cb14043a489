"""A protocol's languages, and what can be wrong with a translation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from experiments.languages import ENGLISH, Language, catalogue
from experiments.languages.phrases import LINK, PLACEHOLDER

from .documents import MAX_KEY
from .errors import Problem
from .expressions import syntax_tree
from .shown_texts import ShownText, shown_texts
from .text import PICTURE, parse_text, pipes_in

if TYPE_CHECKING:
    from .schema import Protocol

MOST_GROWTH = 10


def language_of(protocol: "Protocol", code: str) -> Language:
    is_own = code == protocol.language
    wording = protocol.phrases if is_own else protocol.translations[code]
    if not wording and Language(code).is_english:
        return ENGLISH if code == ENGLISH.code else Language(code)
    shipped = catalogue.compiled(Language(code).base)
    texts: dict[str, str] = {}
    values: dict[str, str] = {}
    kept = lookalikes(protocol)
    for each in shown_texts(protocol):
        stock = shipped.pgettext(catalogue.STOCK, each.text) if each.is_stock and each.text not in kept else each.text
        shown = wording.get(each.text, stock) if each.is_stock or not is_own else stock
        if shown != each.text:
            # The title and the contact are shown as they are, and can be piped too.
            for table in [values] if each.is_value else [texts] if each.can_pipe else [texts, values]:
                table[each.text] = shown
    language = Language(code, wording, texts, values)
    # These are each made of two texts.
    consent = protocol.consent
    texts[consent.screen.text] = consent.joined(language.text(consent.text), language.text(consent.recording))
    for question in (each.question for each in protocol.asked.values()):
        for value, box in question.text_boxes.items():
            texts[box.label] = f"{language.text(question.label)} [{language.text(question.option_labels[value])}]"
    return language


def untranslated(protocol: "Protocol", code: str) -> list[ShownText]:
    """Once for each text. Defaults and shared parts count only where no catalogue has them, and files never."""
    done, is_shipped = {*protocol.translations.get(code, {}), *protocol.media}, has_catalogue(code)
    lacking = (each for each in shown_texts(protocol) if not (each.is_stock and is_shipped))
    return list({each.text: each for each in lacking if each.text not in done}.values())


def lookalikes(protocol: "Protocol") -> set[str]:
    """The researcher's own texts that read just like a default or a shared part's text in the same study."""
    shown = [each for each in shown_texts(protocol) if not each.is_value]
    return {each.text for each in shown if each.is_stock} & {each.text for each in shown if not each.is_stock}


def has_catalogue(code: str) -> bool:
    return Language(code).is_english or Language(code).base in catalogue.shipped()


def fault_in_text(source: str, translation: str) -> str:
    """Empty if the translation pipes just what its source does."""
    try:
        parse_text(translation)
    except ValueError as error:
        return str(error)
    wanted, given = ({repr(syntax_tree(pipe)): pipe for pipe in pipes_in([each])} for each in (source, translation))
    lost, added = ([f"{{{{ {a[key]} }}}}" for key in a if key not in b] for a, b in ((wanted, given), (given, wanted)))
    return _difference(lost, added)


def fault_in_phrase(english: str, words: str) -> str:
    wanted, given = ({f"{{{name}}}" for name in PLACEHOLDER.findall(each)} for each in (english, words))
    if words.count("{link}") != len(LINK.findall(words)):
        return "write the link as [its words]({link})"
    return _difference(sorted(wanted - given), sorted(given - wanted))


def _difference(lost: list[str], added: list[str]) -> str:
    faults = [f"it lacks {', '.join(lost)}"] if lost else []
    faults += [f"it has {', '.join(added)}, which the original doesn't"] if added else []
    return " and ".join(faults) + ". Copy what stands in braces unchanged" if faults else ""


def faults(protocol: "Protocol", wording: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each source whose translation can't be shown, and why."""
    piping = {each.text for each in shown_texts(protocol) if each.can_pipe}
    for source, words in wording.items():
        fault = fault_in_text(source, words) if source in piping else ""
        if len(PICTURE.findall(source)) != len(PICTURE.findall(words)):
            fault = "it must show as many pictures, sounds and videos as the original, each as ![description](file)"
        # The limits on a page's size are worked out from the original.
        if len(words) > MOST_GROWTH * len(source) + 200:
            fault = f"it is over {MOST_GROWTH} times as long as the original"
        if fault := fault or (fault_in_phrase(source, words) if source in catalogue.english() else ""):
            yield source, fault


def problems(protocol: "Protocol") -> Iterator[Problem]:
    """A missing translation is left to the pre-launch check, so that a draft can be translated bit by bit."""
    codes = [code.lower() for code in (protocol.language, *protocol.translations)]
    for code in (code for code in protocol.translations if codes.count(code.lower()) > 1):
        yield Problem(("translations", code), f"the study already has the language `{code}`")
    known = {*catalogue.english(), *catalogue.english(catalogue.STOCK)} if protocol.phrases else set()
    for source in (each for each in protocol.phrases if each not in known):
        yield Problem(
            ("phrases", source[:MAX_KEY]), "Credence has no such phrase; copy it from the spreadsheet of texts"
        )
    tables = {("phrases",): protocol.phrases} | {("translations", c): t for c, t in protocol.translations.items()}
    for path, wording in tables.items():
        for source, fault in faults(protocol, wording) if wording else ():
            yield Problem((*path, source[:MAX_KEY]), fault)
