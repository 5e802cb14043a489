"""Who has taken a study, or another of its group, whether or not their ID is still stored."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from experiments.families import family_of
from experiments.models import FormerId, Identity, Pairing, Study
from experiments.recruiting import RECRUITERS


def pairings(study: Study) -> QuerySet[Pairing]:
    return Pairing.objects.filter(Q(first=study) | Q(second=study)).order_by("pk")


def partners(study: Study) -> list[Study]:
    """The rest of the group, whoever's they are."""
    pairs = pairings(study).select_related("first", "second")
    return [pair.second if pair.first == study else pair.first for pair in pairs]


def suggested(study: Study, among: QuerySet[Study]) -> list[Study]:
    """Studies outside the group whose cases, figures or debrief would give this one away."""
    protocol = study.protocol
    same_task = not family_of(protocol).reads_every_answer  # Studies of a family with required measures share one task.
    if not RECRUITERS[study.recruiter].has_ids or not (same_task or protocol.deception):
        return []
    # A search of the stored text, since reading every protocol would take seconds.
    alike = f'"family":"{protocol.family}"' if same_task else '"deception":true'
    others = among.filter(recruiter=study.recruiter, version__content__contains=alike)
    others = others.exclude(pk__in=[each.pk for each in [study, *partners(study), *study.other_waves()]])
    others = others.order_by("name", "slug")
    return [each for each in others if same_task or each.protocol.debrief == protocol.debrief]


def lock(study: Study) -> None:
    """Until the transaction ends, nobody enrols in a study that is grouped with this one."""
    list(pairings(study).select_for_update().values("pk"))


def took_partner(study: Study, person_id: str) -> bool:
    others = [each for each in partners(study) if each not in study.earlier_waves()]
    # In this order, so that an ID which is being removed is found in one form or the other.
    return any(_has_id(other, person_id) or had_id(other, person_id) for other in others)


def had_id(study: Study, person_id: str) -> bool:
    return FormerId.objects.filter(digest=FormerId.digest_of(study, person_id)).exists()


def remove_ids(study: Study, identities: QuerySet[Identity]) -> int:
    """Leaves only digests, by which these people are still turned away. The caller holds the study's lock."""
    digests = sorted({FormerId.digest_of(study, person_id) for person_id in _people(study, identities)})
    FormerId.objects.bulk_create((FormerId(digest, study.pk) for digest in digests), 2000, ignore_conflicts=True)
    study.participants.filter(identity__in=identities).update(updated_at=timezone.now())  # Exports can hold the IDs.
    return identities.delete()[1].get(Identity._meta.label, 0)  # Their submissions go with them.


def _has_id(study: Study, person_id: str) -> bool:
    return bool(_people(study, study.identities.filter(person_id=person_id)))


def _people(study: Study, identities: QuerySet[Identity]) -> set[str]:
    """Without the recruiter's own previews, which may be repeated."""
    is_malformed = RECRUITERS[study.recruiter].is_malformed
    ids = identities.values_list("person_id", "submission_id")
    return {person_id for person_id, submission_id in ids if not is_malformed(submission_id)}
