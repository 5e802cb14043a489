"""Bringing wording in whole: a table of materials, the LOT-R, or the protocol file."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.admin.frame import attachment, study_page
from experiments.authoring import lot_r, materials, new_protocols
from experiments.authoring.edits import Document
from experiments.authoring.names import as_name
from experiments.errors import CredenceError
from experiments.exports.formats import FORMATS
from experiments.media.files import with_known
from experiments.models import Study
from experiments.protocol.base import NAME
from experiments.protocol.errors import ProtocolError
from experiments.protocol.expressions import as_text
from experiments.protocol.loader import as_document, as_yaml, validate
from experiments.protocol.schema import Protocol

from .desk import Desk, Fault


@study_page()
def table(request: HttpRequest, study: Study, name: str = "") -> HttpResponse:
    desk, sent = Desk(request, study), request.POST
    rows = desk.protocol.materials.get(name, [])
    if name and not rows and request.method != "POST":
        raise Http404("The design has no such table.")
    if rows and "download" in request.GET:
        return attachment(materials.as_workbook(rows), f"{name}.xlsx", FORMATS["xlsx"].content_type)
    target = name or as_name(sent.get("name", "").strip())

    def change(document: Document) -> None:
        if sent.get("remove") == "all":
            document.get("materials", {}).pop(name, None)
        elif "remove" in sent:
            materials.remove_row(document, name, sent["remove"])
        elif not name and (not NAME.fullmatch(target) or target in desk.protocol.materials):
            raise CredenceError("Give the table a name of its own that starts with a letter, such as vignettes.")
        else:
            materials.replace_table(document, target, *_spreadsheet(request))

    fingerprints = materials.fingerprints(rows)
    if desk.seen == fingerprints or sent.get("remove", "all") != "all":
        desk.catch_up()
    desk.shows(fingerprints)
    if request.method == "POST" and desk.edit(change):
        desk.report("Removed from the draft." if "remove" in sent else "Saved. Check the rows below.", "materials")
        return desk.to_outline() if sent.get("remove") == "all" else redirect(desk.url("materials", target))
    columns = materials.columns_of(rows)
    return desk.render(
        "materials",
        title=name.replace("_", " ").capitalize() or "New table of materials",
        name=name,
        columns=columns,
        headings=[(column, materials.categories_of(rows, column)) for column in columns],
        rows=list(zip(fingerprints, ([as_text(row.get(column)) for column in columns] for row in rows), strict=True)),
        is_used=any(loop.over == name for loop in desk.protocol.loops.values()),
    )


def _spreadsheet(request: HttpRequest) -> tuple[bytes, str]:
    files, pasted = new_protocols.read_uploads(request.FILES.getlist("file")), request.POST.get("pasted", "")
    if len(files) + bool(pasted.strip()) != 1:
        raise CredenceError("Either choose a file or paste the cells.")
    return next(((data, name) for name, data in files.items()), (pasted.encode(), "The pasted table"))


@study_page()
def optimism_scale(request: HttpRequest, study: Study) -> HttpResponse:
    desk = Desk(request, study)
    if request.method == "POST" and desk.edit(lambda document: lot_r.paste(document, request.POST.get("pasted", ""))):
        messages.success(request, "The study now asks the LOT-R, scored by its published key.")
        return desk.to_outline()
    found = lot_r.stand_in(as_document(desk.protocol))
    return desk.render("lot_r", title="Paste in the LOT-R", matrix=found and found[1])


@study_page()
def file(request: HttpRequest, study: Study) -> HttpResponse:
    desk, problems = Desk(request, study), []
    text = request.POST.get("text", "") if request.method == "POST" else as_yaml(desk.protocol)
    stored = as_document(desk.protocol)
    if request.method == "POST":
        try:
            source: str | bytes = text
            if files := new_protocols.read_uploads(request.FILES.getlist("file")):
                source = new_protocols.protocol_file(files)
                text = source.decode("utf-8-sig", errors="replace")
            protocol = new_protocols.from_upload(source, files, request.FILES.getlist("file"))
            protocol = with_known(protocol, desk.protocol)
            # An upload may be older than the page, so what its author changed is unknown.
            if desk.seen and desk.seen != stored and isinstance(source, str):
                protocol = _merged(desk, protocol, stored)
            if desk.save(protocol):
                messages.success(request, "Saved to the draft.")
                return desk.to_outline()
            text = as_yaml(protocol) if desk.seen != stored and isinstance(source, str) else text
        except ProtocolError as error:
            lines = dict(enumerate(text.split("\n"), 1))
            problems = [(each, lines.get(each.line or 0, "").strip()[:200]) for each in error.problems]
        except CredenceError as error:
            desk.faults.append(Fault(str(error)))
    elif "download" in request.GET:
        return attachment(text, f"{study.slug}.yaml")
    if request.method != "POST" or desk.conflict is not None:
        desk.shows(stored)
    return desk.render("file", title="Protocol file", text=text, problems=problems)


def _merged(desk: Desk, mine: Protocol, stored: Document) -> Protocol:
    try:
        merged = validate(desk.merged(desk.seen, as_document(mine), stored))
        merged.contents.update(mine.contents)
        return merged
    except ProtocolError:  # The two sets of changes don't fit together, so show what this one would undo.
        desk.revision = -1
        return mine
