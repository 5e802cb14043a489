"""Keeping IDs and names out of what researchers type, which the whole team reads and which reports repeat."""

import re
from collections.abc import Callable, Iterable

from django.contrib.auth.models import User
from django.db.models import Q

from experiments.models import FormerId, Study

from .import_keys import keys_of

ID, NAME = "[ID]", "[name]"
# An email address, or an ID as Prolific, CloudResearch or Qualtrics makes them.
LIKE_AN_ID = re.compile(r"[\w.+-]{1,64}@[\w-]+\.[\w.-]*\w|[0-9a-fA-F]{24,}|\bR_[0-9A-Za-z]{15}\b")
# A shorter word, or one without a digit, is far more often part of the sentence than someone's ID.
WORD = re.compile(r"[\w-]{5,}")


def ids_in(study: Study, text: str) -> set[str]:
    """The words that are, or once were, an ID of someone in the study."""
    if not (words := {word for word in WORD.findall(text) if re.search(r"\d", word)}):
        return set()
    spellings = words | {word.lower() for word in words}
    identities = study.identities.filter(Q(person_id__in=spellings) | Q(submission_id__in=spellings))
    known = {each for pair in identities.values_list("person_id", "submission_id") for each in pair}
    digests = {FormerId.digest_of(study, each): each for each in spellings}
    known |= {digests[former.digest] for former in FormerId.objects.filter(digest__in=digests)}
    return {word for word in words if {word, word.lower()} & known} | _imported_ids(study, words)


def _imported_ids(study: Study, words: set[str]) -> set[str]:
    keys = set(study.participants.filter(import_key__in=keys_of(study, words)).values_list("import_key", flat=True))
    return {word for word in words if keys and keys.intersection(keys_of(study, [word]))}


def without_ids(study: Study, text: str) -> str:
    """Never the pseudonym in an ID's place, which would let an editor look people up."""
    known = ids_in(study, text := LIKE_AN_ID.sub(ID, text))
    return WORD.sub(lambda word: ID if word[0] in known else word[0], text)


def anonymiser(study: Study) -> Callable[[str], str]:
    """For text that leaves the team. It masks what looks like an ID, and the names of past and present members."""
    team = User.objects.filter(Q(pk__in=study.memberships.values("user")) | Q(pk__in=study.audit_log.values("by")))
    names = _any_of(name for row in team.values_list("username", "first_name", "last_name") for name in row if name)
    return lambda text: names.sub(NAME, LIKE_AN_ID.sub(ID, text))


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted({NAME, *names}, key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", re.IGNORECASE)
