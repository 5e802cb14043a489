"""The Prolific API token, encrypted under the server's secret key."""

import re
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from experiments.errors import CredenceError
from experiments.models import Listing

from .client import Client


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("credence.prolific_token", "key", algorithm="sha256").digest()))


def tidy(typed: str) -> str:
    token = typed.strip().removeprefix("Token ").strip()
    if not re.fullmatch(r"[!-~]{8,500}", token):
        raise CredenceError("That isn't an API token. Copy the whole token from Prolific's API tokens page.")
    return token


def seal(token: str) -> str:
    return _cipher().encrypt(token.encode()).decode()


def unseal(listing: Listing) -> str:
    if not listing.sealed_token:
        raise CredenceError("This needs a Prolific API token. Enter one under Recruit, Set-up.")
    try:
        return _cipher().decrypt(listing.sealed_token).decode()
    except InvalidToken:
        raise CredenceError(
            "The Prolific token can't be read, because the server's secret key has changed since it was saved. "
            "Enter the token again under Recruit, Set-up, or give every server the earlier CREDENCE_SECRET_KEY."
        ) from None


def client_for(listing: Listing, tries: int = 6) -> Client:
    return Client(unseal(listing), tries)
