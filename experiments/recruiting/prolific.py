import re
from urllib.parse import urlencode

from django.conf import settings

from experiments.languages import _
from experiments.models import CompletionCode

from .base import Recruiter

REAL_ID = re.compile(r"[0-9a-f]{24}")


class Prolific(Recruiter):
    label = "Prolific"
    parameters = ("PROLIFIC_PID", "SESSION_ID", "STUDY_ID")
    link_query = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    home_url = settings.PROLIFIC_APP_URL
    link_advice = "Paste it as the study's URL, just as it is. Prolific fills in each person's IDs."
    code_advice = "Each ending has its own code. Add each to your study on Prolific as a custom code, with its action."
    actions = {
        "review": "Manually review",
        "request_return": "Request a return",
        "screen_out": "Screen out, with payment",
    }
    payment_advice = "Paste these lines into the study's bulk bonus payment on Prolific."

    def normalised(self, text: str) -> str:
        return text.lower()

    def typed_id(self, text: str) -> str:
        # People often paste their Prolific e-mail address, which begins with the ID.
        person_id = text.strip().lower().removesuffix("@email.prolific.com").removesuffix("@email.prolific.co")
        if not re.fullmatch(r"[0-9a-z]{24}", person_id):
            raise ValueError(_("Enter your Prolific ID, which has 24 letters and digits"))
        return person_id

    def is_malformed(self, submission_id: str) -> bool:
        return bool(submission_id) and not REAL_ID.fullmatch(submission_id)

    def return_url(self, code: CompletionCode) -> str:
        return f"{settings.PROLIFIC_APP_URL}/submissions/complete?{urlencode({'cc': code.code})}"
