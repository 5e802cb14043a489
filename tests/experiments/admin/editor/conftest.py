import pytest

from experiments.authoring.drafts import working_protocol
from experiments.models import Study
from tests.forms import Forms


class Editor:
    """Fills in the editor's forms as a browser without scripts does."""

    def __init__(self, client, slug):
        self.client, self.slug = client, slug

    def open(self, page):
        self.url = f"/admin/studies/{self.slug}/design/{page}"
        self.response = self.client.get(self.url)
        assert self.response.status_code == 200
        return self

    @property
    def fields(self):
        return Forms(self.response.text).last

    def send(self, changes=None):
        sent = {name: value for name, value in (self.fields | (changes or {})).items() if value is not None}
        self.response = self.client.post(self.url, sent)
        return self.response

    def save(self, changes=None):
        response = self.send(changes)
        assert response.status_code == 302, response.context["desk"].faults
        return self.protocol

    @property
    def protocol(self):
        return working_protocol(Study.objects.get(slug=self.slug))


@pytest.fixture
def editor_of(panel):
    return lambda study: Editor(panel, study.slug)


@pytest.fixture
def editor(editor_of, study):
    return editor_of(study)
