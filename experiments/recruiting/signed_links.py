"""Prolific's signed links, checked against stored keys so that an arrival never waits for Prolific."""

import hmac
from contextlib import suppress
from urllib.parse import urlsplit

import jwt

from experiments.models import Listing, Study

from . import RECRUITERS, Arrival

ISSUER = "https://www.prolific.com"
CLOCK_SKEW_S = 30


class Forged(Exception):
    """Prolific signed this link for another submission or person."""


def is_signed(study: Study, arrival: Arrival, token: str) -> bool:
    """False proves nothing: the token may be old, cut short or made with a new key. Raises Forged."""
    listing = Listing.objects.filter(study=study).exclude(workspace_id="").first() if token else None
    if listing is None:
        return False
    recruiter = RECRUITERS[study.recruiter]
    with suppress(jwt.PyJWTError, KeyError):
        key = jwt.PyJWKSet.from_dict(listing.signing_keys)[jwt.get_unverified_header(token)["kid"]]
        claims = jwt.decode(
            token,
            key.key,
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_SKEW_S,
            options={"verify_aud": False, "require": ["exp", "aud", "sub", "prolific"]},
        )
        signed = claims["prolific"]
        # The audience carries the link's query too, so only its address is compared.
        is_ours = urlsplit(str(claims["aud"]))[:3] == urlsplit(recruiter.entry_link(study))[:3]
        if not is_ours or signed["workspace_id"] != listing.workspace_id:
            return False
        for given, true in ((arrival.person_id, signed["PROLIFIC_PID"]), (arrival.submission_id, claims["sub"])):
            if given and given != true.lower():
                raise Forged
        return bool(arrival.submission_id)
    return False


def voucher(study: Study, arrival: Arrival) -> str:
    """Carries the check through the consent form, which takes longer to read than the token lasts."""
    text = f"signed {arrival.person_id} {arrival.submission_id}"
    return hmac.new(study.salt.encode(), text.encode(), "sha256").hexdigest()
