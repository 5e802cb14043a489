"""Who is on a study's team, how they join it, and which studies are grouped."""

import secrets
from datetime import timedelta
from itertools import combinations
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from experiments.errors import CredenceError
from experiments.models import Invitation, Membership, Pairing, Study
from experiments.participation import groups

Role = Membership.Role
INVITATION_LIFE = timedelta(days=7)
MOST_INVITATIONS = 50
MOST_IN_GROUP = 30


def may_add_accounts(user: Any) -> bool:
    """Anyone can own a study by making one, so being an owner isn't enough to let a stranger onto the server."""
    return bool(user.has_perm("auth.add_user"))


def owned_by(user: Any) -> QuerySet[Study]:
    return Study.objects.visible_to(user, Role.OWNER)


def owned_only_by(user: Any) -> QuerySet[Study]:
    """The studies that would have no owner who can sign in, but for this one."""
    others = Membership.objects.filter(role=Role.OWNER, user__is_active=True).exclude(user=user)
    theirs = Study.objects.filter(memberships__user=user, memberships__role=Role.OWNER)
    return theirs.exclude(pk__in=others.values("study"))


@transaction.atomic
def set_role(study: Study, user: Any, role: str | None, *, by: Any) -> None:
    """Changes a member's role or, with None, takes them off the team."""
    study.lock()  # Otherwise two owners could each remove the other.
    membership = study.memberships.filter(user=user).first()
    if membership is None or membership.role == role:
        return
    if owned_only_by(user).filter(pk=study.pk).exists():
        raise CredenceError(f"{user} is the study's only owner. Make someone else an owner first.")
    study.invitations.filter(by=user).delete()  # Otherwise a former owner could let themselves back in.
    if role is None:
        membership.delete()
        study.audit("team.left" if user == by else "team.removed", by, member=user.username)
    else:
        study.memberships.filter(user=user).update(role=role)
        study.audit("team.role_changed", by, member=user.username, before=membership.role, after=role)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("by").order_by("pk")


@transaction.atomic
def invite(study: Study, role: str, note: str = "", *, by: Any) -> str:
    """The link's secret, which can't be read again."""
    study.invitations.filter(expires_at__lte=timezone.now()).delete()
    if study.invitations.count() >= MOST_INVITATIONS:
        raise CredenceError(f"{MOST_INVITATIONS} invitations are waiting already. Revoke one first.")
    secret, expires_at = secrets.token_hex(24), timezone.now() + INVITATION_LIFE
    study.invitations.create(digest=Invitation.digest_of(secret), role=role, note=note, by=by, expires_at=expires_at)
    study.audit("team.invited", by, role=role)
    return secret


@transaction.atomic
def revoke(invitation: Invitation, *, by: Any) -> None:
    invitation.delete()
    invitation.study.audit("team.invitation_revoked", by, role=invitation.role)


def find_invitation(digest: str) -> Invitation | None:
    """An invitation is good only while whoever made it could make it again."""
    invitation = open_invitations().filter(digest=digest).first()
    return invitation if invitation and owned_by(invitation.by).filter(pk=invitation.study_id).exists() else None


@transaction.atomic
def accept(invitation: Invitation, user: Any) -> bool:
    """False if they have that role or a higher one already, which leaves the link for whom it was meant."""
    study = invitation.study.lock()  # Otherwise two people could both use one link.
    if find_invitation(invitation.digest) is None:
        raise CredenceError("This invitation has just been used or revoked. Ask for a new link.")
    if study.memberships.filter(user=user, role__in=Membership.at_least(invitation.role)).exists():
        return False
    study.memberships.update_or_create(user=user, defaults={"role": invitation.role})
    study.audit("team.joined", user, role=invitation.role, inviter=invitation.by.username)
    invitation.delete()
    return True


@transaction.atomic
def group(study: Study, other: Study, *, by: Any) -> None:
    """Joins the two studies' groups, as far as `by` owns them."""
    members = sorted(_own_group(study, by) | _own_group(other, by), key=lambda each: each.pk)
    if len(members) > MOST_IN_GROUP:
        raise CredenceError(f"A group holds at most {MOST_IN_GROUP} studies.")
    pairs = (Pairing(first=first, second=second) for first, second in combinations(members, 2))
    Pairing.objects.bulk_create(pairs, ignore_conflicts=True)
    for member in members:
        member.audit("group.extended", by)  # The log names no other study, since each has its own team.


@transaction.atomic
def ungroup(study: Study, other: Study, *, by: Any) -> None:
    """Takes `other`, which may be the study itself, out of the study's group, as far as `by` owns it."""
    members = _own_group(study, by)
    if other not in members:
        raise CredenceError("That study isn't in this group, or you don't own it.")
    groups.pairings(other).filter(first__in=members, second__in=members).delete()
    for member in members:
        member.audit("group.left" if member == other else "group.reduced", by)


def _own_group(study: Study, user: Any) -> set[Study]:
    members = set(owned_by(user).filter(pk__in=[each.pk for each in [study, *groups.partners(study)]]))
    if study not in members:
        raise CredenceError("Only an owner of both studies can group or ungroup them.")
    return members
