"""A participant who knows only what the pages tell them, and small protocols to give them."""

import re
import secrets
from html import unescape

from django.test import Client

from experiments.models import Participant
from experiments.participation import previews
from experiments.protocol.loader import validate
from experiments.studies import lifecycle

HIDDEN = re.compile(r'<input type="hidden" name="([^"]+)" value="([^"]*)">')
FIELD = re.compile(r'<(?:input type="(text|radio|checkbox)"|textarea)[^>]*? name="(\w+)"(?: value="([^"]*)")?')
USUAL = {"attention": "77", "age": "34"}


def protocol(*flow, **more):
    flow = flow or [number_screen("guess")]
    return validate({"format": 1, "title": "A study", "minutes": 5, "consent": {"text": "Hello."}, "flow": flow} | more)


def number_screen(name, **more):
    return {"screen": name, "questions": [{"name": name, "type": "number", "label": f"Your {name}?"}]} | more


def open_study(protocol, slug="small", **settings):
    study = lifecycle.create_study(protocol, slug, **settings)
    lifecycle.move(study, "open")
    return study


def link(study, person=None, submission=None):
    person = secrets.token_hex(12) if person is None else person
    submission = secrets.token_hex(12) if submission is None else submission
    return f"/s/{study.slug}/?PROLIFIC_PID={person}&STUDY_ID={'5' * 24}&SESSION_ID={submission}"


class Person:
    def __init__(self, url):
        self.link, self.pages = url, []
        self.open(url)

    def _arrive(self, response, url):
        # A new client for each request, so that no cookie can help.
        while response.status_code == 303:
            response = Client().get(url := response["Location"])
        self.url, self.response, self.html = url, response, response.content.decode()
        self.pages.append(self.html)
        return self

    def open(self, url):
        return self._arrive(Client().get(url), url)

    def form(self, **answers):
        fields = {name: unescape(value) for name, value in HIDDEN.findall(self.html)}
        for kind, name, value in FIELD.findall(self.html):
            fields.setdefault(name, unescape(value) if kind in ("radio", "checkbox") else USUAL.get(name, "40"))
        return fields | answers

    def send(self, form):
        return self._arrive(Client().post(self.url, form), self.url)

    def answer(self, **answers):
        return self.send(self.form(**answers))

    def go_on(self, screens=None, until=None, **answers):
        """Answers screen after screen, using `answers` wherever they are asked for."""
        for _ in range(screens or 500):
            if "<form" not in self.html or (until and f'name="{until}"' in self.html):
                break
            self.answer(**{name: value for name, value in answers.items() if name in self.form()})
            assert "Error:" not in self.html
        return self

    @property
    def row(self):
        return Participant.objects.with_status().get(token=self.url.split("/")[2])


def consenting(study, **ids):
    return Person(link(study, **ids)).answer()


def start_preview(study, cell):
    return previews.start(study, study.protocol, cell, "consent")
