"""One person with several runs, as when a malformed link came before the real one. They are reviewed and paid once."""

from collections import defaultdict

from django.db.models import Count

from experiments.models import Participant, Study

from . import MALFORMED_SUBMISSION, RECRUITERS


def runs_by_person(study: Study) -> list[list[int]]:
    """The keys of each such person's runs. The first is the one that counts."""
    repeated = study.identities.values("person_id").annotate(runs=Count("pk")).filter(runs__gt=1).values("person_id")
    identities = study.identities.filter(person_id__in=repeated).values_list(
        "pk", "person_id", "submission_id", "submission", "participant__exclusion_reason", "participant__progress"
    )
    is_malformed, ranks = RECRUITERS[study.recruiter].is_malformed, defaultdict(list)
    for key, person_id, submission_id, submission, rules, progress in identities:
        reached_end = progress in (Participant.Progress.FINISHED, Participant.Progress.WITHDRAWN)
        rank = (bool(submission), MALFORMED_SUBMISSION not in rules, reached_end, not is_malformed(submission_id), key)
        ranks[person_id].append(rank)
    return [[rank[-1] for rank in sorted(each, reverse=True)] for each in ranks.values()]


def spare_runs(study: Study) -> set[int]:
    return {key for runs in runs_by_person(study) for key in runs[1:]}
