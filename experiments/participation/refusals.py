from typing import Any


class Refused(Exception):
    """Why a newcomer can't start. `page` names the page that tells them what to do, and `details` fill it in."""

    def __init__(self, page: str, **details: Any) -> None:
        self.page, self.details = page, details
