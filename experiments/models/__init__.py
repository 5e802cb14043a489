"""What is stored."""

# ruff: noqa: F401
from .api_usage import ApiUsage
from .bonuses import Bonus
from .checklists import ChecklistItem, SurveyFile
from .drafts import Draft
from .groups import FormerId, Pairing
from .jobs import Job, WorkerPulse
from .media import MediaFile
from .participants import Flag, Identity, Incident, Participant, Response, Ruling
from .payouts import Payout, Transfer
from .preregistrations import Preregistration
from .recruiting import Debriefing, Demographics, Listing, ReturnRequest, Submission
from .studies import CompletionCode, Study, Version
from .teams import ApiToken, AuditEntry, FirstAccountLink, Invitation, Membership
from .uploads import Import, Upload
