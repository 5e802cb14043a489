"""Names and IDs stay out of the record, and only what a person chose gets into it."""

import json
import zipfile

import pytest
from django.core.management import CommandError

from analysis.archive.restoration import restore
from analysis.preregistration import documents
from experiments.errors import CredenceError
from experiments.participation import rulings
from experiments.privacy import blinding
from experiments.studies import deletion, lifecycle
from tests.analysis.preregistration.test_deviations import API, listed
from tests.taking_part import consenting

PAGES, WARNING = "/admin/studies/small/", "will be listed as a deviation"
SOMEONE = "5e" * 12


def files_of(path):
    with zipfile.ZipFile(path) as zipped:
        return {name.partition("/")[2]: zipped.read(name) for name in zipped.namelist()}


@pytest.mark.parametrize("flags", [[], ["--with-free-text"]])
def test_an_archive_names_nobody_on_the_team(study, lock, add_people, owner, command, site, tmp_path, flags):
    owner.username, owner.first_name, owner.last_name = "mquill", "Marisol", "Quillfeather"
    owner.save()
    lock(study)
    person = add_people(study, 3)[0]
    rulings.rule(person, "manual", excluded=True, reason="Odd.", by=owner)
    person.rulings.update(reason=f"Marisol says that {SOMEONE} rushed.")  # As the first release stored it.
    blinding.unblind(study, "Dr QUILLFEATHER asked.", by=owner)
    lifecycle.move(study, "close", by=owner)
    command("archive", "small", "--out", path := tmp_path / "study.zip", *flags)
    everything = b"".join(files_of(path).values()).lower()
    assert not [word for word in ("mquill", "marisol", "quillfeather", SOMEONE) if word.encode() in everything]
    assert b"dr [name] asked." in everything and "mquill" in site.get(f"{PAGES}preregistration/").text


def test_a_plan_refuses_a_participants_id_since_locking_would_keep_it(study):
    consenting(study, person=SOMEONE)
    with pytest.raises(CredenceError, match="pseudonym"):
        documents.save_draft(study, {"exclusions": f"The pilot, {SOMEONE.upper()}."})
    assert documents.save_draft(study, {"other": f"Materials: osf.io/{'6f' * 12}"}).pk


def test_looking_is_no_deviation_and_choosing_is_announced(study, lock, add_people, site, command, tmp_path):
    lock(study, target=4)
    people = add_people(study, 2) + add_people(study, 2, kind="imported")
    lifecycle.move(study, "close")
    for person in people:
        assert site.get(f"{PAGES}participants/{person.pseudonym}/").status_code == 200
    for url in (f"{PAGES}results/", f"{PAGES}data/archive/", f"{API}estimates/"):
        assert WARNING in site.get(url).text
    with pytest.raises(CommandError, match=WARNING):
        command("analyze", "small", "--out", tmp_path)
    assert listed(study) == []
    site.get(f"{PAGES}results/?pool=true")
    assert "Everyone's results" in site.get(f"{PAGES}participants/{people[0].pseudonym}/").text
    assert [kind for kind, _ in listed(study)] == ["settings"]


def test_a_plan_is_locked_only_on_a_sample_that_can_be_analysed(study, lock, add_people, site):
    add_people(study, 3), add_people(study, 2, kind="imported")
    assert documents.preregistration_of(study).data == "live"
    with pytest.raises(CredenceError, match="others were imported"):
        lock(study, data="real")
    lock(study, versions="pooled", target=5)
    lifecycle.move(study, "close")
    assert site.get(f"{API}estimates/").json()["provenance"]["n_included"] == 5 and listed(study) == []


def test_removing_the_id_of_someone_already_erased_is_no_further_deviation(study, lock, owner):
    lock(study)
    withdrew, other = consenting(study).go_on().row, consenting(study).go_on().row
    study.participants.filter(pk=withdrew.pk).update(erased=True)
    for _ in range(2):
        deletion.erase_person(study, study.participants.all(), by=owner)
    assert listed(study) == [("erasure", f"Erased the answers of {other.pseudonym}.")]


def test_a_restored_study_is_told_apart_and_analyses_whom_its_archive_did(study, add_people, command, site, tmp_path):
    add_people(study, 3), add_people(study, 2, kind="imported")
    command("archive", "small", "--out", path := tmp_path / "study.zip", "--pool")
    copy = restore(path, slug="again", by=study.memberships.get().user)
    assert copy.name == f"{study.name} (restored as again)"
    command("analyze", "again", "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out/provenance.json").read_text())["n_included"] == 5
    lifecycle.move(copy, "open")
    assert site.get("/api/v1/studies/again/estimates/").status_code == 409


def test_different_tables_have_different_file_names(study, add_people, site):
    add_people(study, 3)
    files = [f"results/files/participants.csv{query}" for query in ("", "?version=1", "?pool=true")]
    names = [site.get(PAGES + url)["Content-Disposition"] for url in [*files, "data/download/?table=participants"]]
    assert len(set(names)) == 4 and "small-results-participants.csv" in names[0]
