"""A study's life: creation, versions, opening and closing."""

from typing import Any

from django.conf import settings as site
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from experiments.errors import CredenceError
from experiments.families import family_of
from experiments.models import CompletionCode, Membership, Study, Version
from experiments.models.media import store_media
from experiments.protocol import prelaunch
from experiments.protocol.errors import ProtocolError
from experiments.protocol.prelaunch import CheckResult
from experiments.protocol.schema import Protocol
from experiments.recruiting import transitions

from . import checklists

State = Study.State
MOVES: dict[tuple[str, str], State] = {
    (State.DRAFT, "open"): State.OPEN,
    (State.OPEN, "pause"): State.PAUSED,
    (State.OPEN, "close"): State.CLOSED,
    (State.PAUSED, "open"): State.OPEN,
    (State.PAUSED, "close"): State.CLOSED,
    (State.CLOSED, "open"): State.OPEN,
}


def find_study(slug: str) -> Study:
    """For commands, which act for whoever runs the server."""
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True)[:20]) or "none yet"
    raise CredenceError(f"There is no study {slug}. Studies: {known}.")


@transaction.atomic
def create_study(protocol: Protocol, slug: str, *, by: Any = None, name: str = "", **settings: Any) -> Study:
    study = Study(slug=slug, name=name or protocol.title, **settings)
    try:
        study.full_clean(exclude=["version"], validate_unique=False)
        study.save()
    except ValidationError as error:
        faults = (f"{field}: {' '.join(messages)}" for field, messages in error.message_dict.items())
        raise CredenceError(" ".join(faults)) from None
    except IntegrityError:
        raise CredenceError(f"The slug {slug} is taken. Choose another.") from None
    if by:
        Membership.objects.create(study=study, user=by, role=Membership.Role.OWNER)
    study.audit("study.created", by)
    publish(study, protocol, by=by)
    return study


def check(protocol: Protocol, study: Study | None = None) -> CheckResult:
    """The pre-launch check, under this site's settings and against the waves that the study follows."""
    earlier = study.earlier_protocols() if study else None
    is_launched = bool(study and study.state != State.DRAFT and protocol.hash == study.protocol.hash)
    return prelaunch.check(protocol, prelaunch.Rules.read(site.RECRUITER_RULES), earlier, is_launched)


def require_analysable(protocol: Protocol) -> None:
    if problems := list(family_of(protocol).problems(protocol)):
        raise ProtocolError(problems)


def require_no_errors(study: Study, protocol: Protocol) -> None:
    if errors := check(protocol, study).errors:
        raise ProtocolError(errors)


def _require_later_waves_work(study: Study) -> None:
    for later in (each for each in study.later_waves() if each.state in (State.OPEN, State.PAUSED)):
        if errors := check(later.protocol, Study.objects.get(pk=later.pk)).errors:
            raise CredenceError(
                f"Nothing was published, because a later wave could no longer run: {errors[0].message} "
                "Change or close that wave first."
            )


def _require_earlier_ids(study: Study) -> None:
    waves = study.earlier_waves()
    if waves and all(each.former_ids.exists() and not each.identities.exists() for each in waves):
        raise CredenceError("The earlier wave's recruiter IDs have been removed, so nobody could be known again.")


@transaction.atomic
def publish(study: Study, protocol: Protocol, *, by: Any = None) -> Version:
    """Gives newcomers this protocol. People who have begun finish the version that they began."""
    require_analysable(protocol)
    if Study.objects.get(pk=study.pk).state != State.DRAFT:
        check(protocol, study)  # Fills the cache first, since arrivals wait for the lock.
    store_media(study, protocol)
    current = study.lock()
    store_media(study, protocol)  # A colleague's change may have dropped a file that was there just now.
    if current.state != State.DRAFT:
        require_no_errors(current, protocol)
    version = current.version
    if version is None or version.hash != protocol.hash:
        number = study.versions.count() + 1
        version = study.versions.create(number=number, hash=protocol.hash, content=protocol.frozen, published_by=by)
        codes = [CompletionCode(study=study, ending=ending) for ending in protocol.endings]
        CompletionCode.objects.bulk_create(codes, ignore_conflicts=True)
        study.audit("version.published", by, number=number, hash=protocol.hash)
    study.version = version
    study.save(update_fields=["version"])
    _require_later_waves_work(study)
    return version


@transaction.atomic
def move(study: Study, action: str, *, by: Any = None) -> None:
    """Opens, pauses or closes. This affects only newcomers. With a token, Prolific stops sending them too."""
    current = study.lock()
    state = current.state
    if (state, action) not in MOVES:
        raise CredenceError(f"The study is {state}, so you can't {action} it.")
    if action == "open":
        checklists.require_finished(current)
        require_no_errors(current, current.protocol)
        _require_earlier_ids(current)
    study.state = MOVES[state, action]
    study.save(update_fields=["state"])
    study.audit("study.state_changed", by, before=state, after=study.state)
    transitions.follow(study, by=by)


@transaction.atomic
def set_codes(study: Study, codes: dict[str, str], *, by: Any = None) -> None:
    """Sets the completion codes of the endings named. No two endings may share one."""
    study.lock()
    rows = {row.ending: row for row in study.codes.all()}
    for ending, code in codes.items():
        if ending not in rows:
            raise CredenceError(f"The study has no ending {ending}.")
        rows[ending].code = code.strip()
        try:
            rows[ending].clean_fields()
        except ValidationError as error:
            raise CredenceError(f"The code for {ending}: {' '.join(error.messages)}") from None
    if len({row.code.upper() for row in rows.values()}) < len(rows):
        raise CredenceError("Give each ending a different code, or the recruiter can't tell them apart.")
    CompletionCode.objects.bulk_update(rows.values(), ["code"])
    study.audit("study.codes_changed", by, endings=sorted(codes))
