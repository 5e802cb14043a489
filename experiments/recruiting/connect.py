import re
from collections.abc import Iterable
from decimal import Decimal

from experiments.languages import _

from .base import Recruiter


class Connect(Recruiter):
    label = "CloudResearch Connect"
    parameters = ("participantId", "assignmentId", "projectId")
    home_url = "https://connect.cloudresearch.com/"
    link_advice = (
        "Paste it as the project's URL, and check in Connect's preview that participantId and assignmentId are added. "
        "Anyone who comes without a participant ID is asked to type it."
    )
    code_advice = (
        "Give each ending the code or the redirect address that Connect made for it. "
        "Its completion redirect is for every ending marked Completion, since people who withdraw are paid too, "
        "and for no other."
    )
    actions = {"review": "Completion", "request_return": "No completion", "screen_out": "Partial complete"}
    payment_advice = "Put these rows under the header of Connect's own bonus template, and upload that."

    def normalised(self, text: str) -> str:
        return text.upper() if re.fullmatch(r"[0-9a-f]{32}", text, re.IGNORECASE) else text

    def typed_id(self, text: str) -> str:
        if not re.fullmatch(r"[0-9A-Za-z]{8,64}", text.strip()):
            raise ValueError(_("Enter your Connect ID, which has only letters and digits"))
        return self.normalised(text.strip())

    def payment_list(self, lines: Iterable[tuple[str, Decimal]]) -> str:
        return "\n".join(f"{payee},{amount:.2f},Thank you for taking part" for payee, amount in lines)
