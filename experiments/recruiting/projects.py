"""Prolific's projects. A draft's project decides which workspace pays for it, and so in which currency."""

from typing import TypedDict

from experiments.errors import CredenceError
from experiments.models import Listing

from .client import Client, ProlificError


class Project(TypedDict):
    id: str
    title: str
    workspace: str
    workspace_title: str
    currency: str
    """Empty where Prolific doesn't say."""


def read(listing: Listing, client: Client) -> None:
    """Stores the list of projects, so that pages can show it without calling Prolific."""
    found: list[Project] = []
    for workspace in client.results("workspaces/"):
        path = f"workspaces/{workspace['id']}"
        currency = _currency(client, path)
        found += [
            Project(
                id=each["id"],
                title=each["title"],
                workspace=workspace["id"],
                workspace_title=workspace["title"],
                currency=currency,
            )
            for each in client.results(f"{path}/projects/")
        ]
    listing.projects = found
    listing.save(update_fields=["projects"])


def _currency(client: Client, workspace_path: str) -> str:
    try:
        return str(client.get(f"{workspace_path}/balance/").get("currency_code") or "").upper()
    except ProlificError as error:
        if error.status in (403, 404):  # Not every member may see the balance.
            return ""
        raise


def label(project: Project) -> str:
    currency = f" ({project['currency']})" if project["currency"] else ""
    return f"{project['workspace_title']}{currency}: {project['title']}"


def choose(listing: Listing, key: str) -> Project:
    """Left to itself, Prolific would take the oldest project. Only an account with one needs no `key`."""
    if not listing.projects:
        raise CredenceError("This Prolific account has no project. Make one there, and create the draft again.")
    matching = [each for each in listing.projects if key in ("", each["id"])]
    if len(matching) != 1:
        raise CredenceError("Choose the project on Prolific. Its workspace pays for the study.")
    if listing.workspace_id not in ("", matching[0]["workspace"]):
        raise CredenceError("Choose a project in the workspace whose ID you saved with the token, for signed links.")
    return matching[0]
