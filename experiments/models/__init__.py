"""What is stored."""

from .api_usage import ApiUsage
from .bonuses import Bonus
from .drafts import Draft
from .groups import FormerId, Pairing
from .jobs import Job, WorkerPulse
from .participants import Flag, Identity, Incident, Participant, Response, Ruling
from .payouts import Payout, Transfer
from .preregistrations import Preregistration
from .recruiting import Debriefing, Demographics, Listing, ReturnRequest, Submission
from .studies import CompletionCode, Study, Version
from .teams import ApiToken, AuditEntry, FirstAccountLink, Invitation, Membership
from .uploads import Import, Upload

__all__ = [
    "ApiToken",
    "ApiUsage",
    "AuditEntry",
    "Bonus",
    "CompletionCode",
    "Debriefing",
    "Demographics",
    "Draft",
    "FirstAccountLink",
    "Flag",
    "FormerId",
    "Identity",
    "Import",
    "Incident",
    "Invitation",
    "Job",
    "Listing",
    "Membership",
    "Pairing",
    "Participant",
    "Payout",
    "Preregistration",
    "Response",
    "ReturnRequest",
    "Ruling",
    "Study",
    "Submission",
    "Transfer",
    "Upload",
    "Version",
    "WorkerPulse",
]
