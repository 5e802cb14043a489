"""The Design tab's page for offering a study in several languages."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.admin.frame import attachment, study_page
from experiments.authoring import materials, new_protocols, translations
from experiments.authoring.edits import Document
from experiments.errors import CredenceError
from experiments.exports.formats import FORMATS
from experiments.languages import Language, catalogue
from experiments.models import Study
from experiments.protocol.translations import has_catalogue, untranslated
from experiments.spreadsheets import listed

from .desk import Desk

NO_SUCH_CODE = "Type a language's code, such as de for German or pt-BR for Brazilian Portuguese."


@study_page()
def languages(request: HttpRequest, study: Study) -> HttpResponse:
    desk = Desk(request, study)
    protocol, upload = desk.protocol, translations.Upload()
    if code := request.GET.get("download"):
        if code not in protocol.languages:
            raise Http404("The design has no such language.")
        workbook = materials.as_workbook(translations.rows_for(protocol, code), width=60)
        return attachment(workbook, f"{study.slug}-{code}.xlsx", FORMATS["xlsx"].content_type)

    def change(document: Document) -> None:
        nonlocal upload
        if "remove" in request.POST:
            document.get("translations", {}).pop(request.POST["remove"], None)
        elif "code" in request.POST:
            if not (code := translations.code_of(request.POST["code"])):
                raise CredenceError(NO_SUCH_CODE)
            document.setdefault("translations", {}).setdefault(code, {})
        elif len(files := new_protocols.read_uploads(request.FILES.getlist("file"))) == 1:
            [(name, data)] = files.items()
            translations.apply(document, protocol, upload := translations.read(protocol, data, name))
        else:
            raise CredenceError("Choose the spreadsheet that holds the translations.")

    # An upload is matched to the texts as they are now, so only a colleague's translations could be lost.
    if desk.seen == (shown := [protocol.phrases, protocol.translations]):
        desk.catch_up()
    desk.shows(shown)
    if request.method == "POST" and desk.edit(change):
        messages.success(request, "Saved to the draft.")
        if upload.unread:
            messages.warning(request, f"These columns name no language, and were left out: {listed(upload.unread)}.")
        if rows := [str(number) for number in sorted(set(upload.outdated))]:
            messages.warning(
                request,
                f"These rows were left out, because their original has changed or gone: {listed(rows)}. "
                "Download the texts again to translate the new wording.",
            )
        return redirect(desk.url("languages"))
    return desk.render(
        "languages",
        title="Languages",
        own=Language(protocol.language),
        has_catalogue=has_catalogue(protocol.language),
        others=[(Language(code), untranslated(protocol, code), has_catalogue(code)) for code in protocol.translations],
        shipped=[Language(code) for code in ("en", *catalogue.shipped())],
    )
