"""A study's audit log, in sentences."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from experiments.models import AuditEntry, Study

from .frame import paged, render, study_page

# Filled from the entry's details. An action that isn't here is shown by its name, with every detail.
SENTENCES = {
    "check.acknowledged": "Acknowledged the pre-launch check's warnings: {warnings}",
    "checklist.consent_confirmed": "Confirmed the survey's consent question: {qid}.",
    "checklist.dismissed": "Dismissed these items of the Qualtrics checklist: {items}.",
    "checklist.made": "Brought a Qualtrics survey across. Items on its checklist: {items}.",
    "checklist.reopened": "Reopened these items of the Qualtrics checklist: {items}.",
    "checklist.resolved": "Resolved these items of the Qualtrics checklist: {items}.",
    "data.ids_exported": "Downloaded the {table} table with recruiter IDs.",
    "debrief.marked_sent": "Marked the debrief as sent by hand to {people}.",
    "debrief.marked_unsent": "Marked the debrief as not sent after all to {people}.",
    "debrief.sent": "Asked Prolific to send the debrief to {people}.",
    "draft.discarded": "Discarded the draft.",
    "group.extended": "Grouped this study with others.",
    "group.left": "Took this study out of its group.",
    "group.reduced": "Took another study out of this one's group.",
    "job.cancelled": "Cancelled the job “{job}”.",
    "participant.erased": "Erased {participant}.",
    "participant.excluded": "Excluded {participant} under the rule “{rule}”.",
    "participant.exclusion_reversed": "Reversed the exclusion of {participant} under the rule “{rule}”.",
    "participant.ids_viewed": "Looked at the recruiter IDs of {participant}.",
    "participant.looked_up": "Found {participant} by their ID.",
    "payment.cancelled": "Cancelled the payments to {people} before they were sent.",
    "payment.confirmed": "Confirmed bonuses of {total} for {people}, to be paid {how}.",
    "payment.marked_paid": "Marked {people} as paid.",
    "payment.marked_unpaid": "Marked {people} as not paid, so their bonuses are owed again.",
    "payment.written_off": "Wrote off {total} owed to {participant}.",
    "recruiter.ids_shown": "Looked at the recruiter IDs of {people}, for {purpose}.",
    "preregistration.deviation_restored": "According to the restored archive: {what}",
    "preregistration.early_look": "Took an early look at {what}, with {included} included.",
    "preregistration.locked": "Locked the preregistration, with a target of {target} and the hash {hash}.",
    "preregistration.other_settings": "Analysed with settings that weren't preregistered: {settings}.",
    "preregistration.unblinded": "Unblinded the study, with {included} included. Reason: {reason}",
    "prolific.connected": "Saved a Prolific token, for a workspace in {currency}.",
    "prolific.disconnected": "Deleted the Prolific token.",
    "prolific.drafted": "Created the draft on Prolific. Places: {places}.",
    "prolific.export_uploaded": "Uploaded Prolific's export. Rows: {rows}; matched: {matched}.",
    "prolific.linked": "Linked a study that was made on Prolific.",
    "prolific.places_added": "Raised the places on Prolific from {before} to {after}.",
    "prolific.state_changed": "Told Prolific to {change} the study.",
    "prolific.unanswered": "Told Prolific to {request}. It gave no clear answer, so that may have happened.",
    "responses.import_undone": "Undid import {number}, which deleted {people}.",
    "responses.imported": "Imported the responses of {people}.",
    "review.approve": "Approved the submissions of {people}.",
    "review.marked_asked": "Recorded asking {people} by hand to return the study.",
    "review.reject": "Rejected the submissions of {people}.",
    "review.request_return": "Asked {people} to return the study.",
    "study.codes_changed": "Saved the completion codes for {endings}.",
    "study.created": "Created the study.",
    "study.ids_removed": "Removed the recruiter IDs of {people}.",
    "study.restored": "Restored the study from an archive of {data} data, with {people}.",
    "study.return_addresses_changed": "Saved the return addresses.",
    "study.settings_changed": "Changed settings ({all_details}).",
    "study.state_changed": "Changed the study from {before} to {after}.",
    "study.test_data_cleared": "Cleared the {kind} data of {people}.",
    "team.invitation_revoked": "Revoked an invitation to join as {role}.",
    "team.invited": "Made an invitation to join as {role}.",
    "team.joined": "Joined as {role}, invited by {inviter}.",
    "team.left": "Left the team.",
    "team.removed": "Took {member} off the team.",
    "team.role_changed": "Changed {member} from {before} to {after}.",
    "version.published": "Published version {number}.",
    "waves.followed": "Set the study that this one follows. Delay: {delay}.",
    "waves.follower_added": "Let another study follow this one, and so read its answers.",
    "waves.follower_left": "A later wave stopped following this study.",
    "waves.unfollowed": "Made this study follow no other.",
}


def sentence(entry: AuditEntry) -> str:
    details = {name: _text(value) for name, value in entry.details.items()}
    people = {"people": "1 person" if count == "1" else f"{count} people"} if (count := details.get("people")) else {}
    try:
        return SENTENCES[entry.action].format_map(details | people | {"all_details": _text(entry.details)})
    except KeyError:
        action = entry.action.replace(".", ": ", 1).replace(".", " ").replace("_", " ").capitalize()
        return f"{action} ({_text(entry.details)})." if details else f"{action}."


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name.replace('_', ' ')}: {_text(each)}" for name, each in sorted(value.items()))
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "none" if value is None else str(value)


@study_page()
def audit_log(request: HttpRequest, study: Study) -> HttpResponse:
    page = paged(request, study.audit_log.select_related("by").order_by("-pk"))
    rows = [(entry, sentence(entry)) for entry in page]
    return render(request, "admin/studies/audit.html", title="Audit log", page=page, rows=rows)
