"""A stand-in for Prolific's API on loopback, awkward in the ways that Prolific documents."""

import html
import json
import re
import secrets
import threading
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import sqrt
from urllib.parse import parse_qsl, urlsplit

TOKEN = "stand-in-token-Zx81"
STATES = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "STOP"): "COMPLETED",
    ("SCHEDULED", "CANCEL_PUBLISH"): "UNPUBLISHED",
}
# The spec says that a study without a time limit gets the longest, and doesn't say how long that is.
LONGEST_MINUTES = 240
CATEGORIES = {"TOO_QUICKLY", "FAILED_CHECK", "LOW_EFFORT", "NO_CODE", "BAD_CODE", "NO_DATA", "OTHER"}
ROUTES = []


class Refusal(Exception):
    def __init__(self, status, detail):
        self.status = status
        self.body = {"error": {"status": status, "error_code": 140007, "title": "Not possible", "detail": detail}}


def route(method, path):
    def register(function):
        ROUTES.append((method, re.compile(path.replace("ID", r"(\w+)")), function))
        return function

    return register


def require(condition, detail, status=400):
    if not condition:
        raise Refusal(status, detail)


def require_filters(filters):
    for each in filters:
        require(each["filter_id"] and (each.get("selected_values") or each.get("selected_range")), "Empty filter.")
        if each["filter_id"] == "custom_allowlist":
            require(all(re.fullmatch("[0-9a-f]{24}", one) for one in each["selected_values"]), "Not a participant ID.")


@dataclass
class Submission:
    study: str
    person: str = field(default_factory=lambda: secrets.token_hex(12))
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    status: str = "ACTIVE"
    code: str | None = None
    parent: str | None = None
    return_requests: int = 0
    return_reasons: list = field(default_factory=list)
    bonuses: list = field(default_factory=list)


class StandIn:
    def __init__(self):
        self.studies, self.submissions, self.batches, self.messages, self.keys = {}, {}, {}, [], {"keys": []}
        self.requests, self.faults, self.in_transit = [], [], []
        self.currency, self.skew, self.busy_every, self.is_slow = None, 0, 0, False
        self.currency_field, self.workspaces = "currency_code", {}
        self.add_project("Lab", None)
        self.lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.stand_in = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def fail(self, pattern, how, *, after_acting=False, times=1):
        """`how` is a status, or a function that is called, after which the connection is dropped."""
        self.faults += [(pattern, how, after_acting)] * times

    @property
    def remote(self):
        """The one study."""
        (study,) = self.studies.values()
        return study

    def add_project(self, workspace_title, currency):
        """In a workspace of its own. Returns the project's ID."""
        key, project = secrets.token_hex(12), {"id": secrets.token_hex(12), "title": "Beliefs", "type": "PRIVATE"}
        self.workspaces[key] = {"id": key, "title": workspace_title, "currency": currency, "projects": [project]}
        return project["id"]

    def start(self, **details):
        submission = Submission(**{"study": next(iter(self.studies))} | details)
        for each in self.studies.get(submission.study, {}).get("filters", []):
            is_listed = each["filter_id"] != "custom_allowlist" or submission.person in each["selected_values"]
            require(is_listed, "Not eligible.", 403)
        self.submissions[submission.id] = submission
        return submission

    def move_money(self):
        while self.in_transit:
            submission, cents = self.in_transit.pop()
            submission.bonuses.append(cents)

    def paid(self):
        """Cents by person, arrived or not."""
        totals = Counter()
        for submission, cents in [*self.in_transit, *((s, c) for s in self.submissions.values() for c in s.bonuses)]:
            totals[submission.person] += cents
        return totals

    def calls(self, pattern):
        return sum(bool(re.search(pattern, line)) for line in self.requests)

    def answer(self, method, path, authorization, given):
        try:
            if path == "/.well-known/study/jwks.json":
                return 200, self.keys
            if authorization != f"Token {TOKEN}":
                return 401, {"message": "Unauthorized", "detail": "Invalid token."}
            for verb, pattern, function in ROUTES:
                if verb == method and (match := pattern.fullmatch(path.removeprefix("/api/v1/"))):
                    return function(self, given, *match.groups())
            raise Refusal(404, "Not found.")
        except Refusal as refusal:
            return refusal.status, refusal.body

    def find(self, table, key):
        require(key in table, "Not found.", 404)
        return table[key]

    @route("GET", "users/me/")
    def me(self, _):
        return 200, {"id": "f" * 24}

    @route("GET", "workspaces/")
    def list_workspaces(self, query):
        rows = [{"id": each["id"], "title": each["title"]} for each in self.workspaces.values()]
        return 200, {"results": rows[int(query.get("offset", 0)) :][:2], "meta": {"count": len(rows)}}

    @route("GET", "workspaces/ID/balance/")
    def balance(self, _, key):
        return 200, {"currency_code": self.find(self.workspaces, key)["currency"], "available_balance": 100_000}

    @route("GET", "workspaces/ID/projects/")
    def list_projects(self, _, key):
        return 200, {"results": self.find(self.workspaces, key)["projects"]}

    @route("GET", "projects/ID/studies/")
    def list_studies(self, _, key):
        rows = [each for each in reversed(self.studies.values()) if each["project"] == key]
        return 200, {"results": [{name: each[name] for name in ("id", "internal_name", "status")} for each in rows]}

    @route("POST", "studies/")
    def create(self, body):
        projects = [project["id"] for each in self.workspaces.values() for project in each["projects"]]
        body = {"project": projects[0], "maximum_allowed_time": LONGEST_MINUTES} | body
        require(body["project"] in projects, {"project": ["Not found."]})
        minutes = body["estimated_completion_time"]
        require(body["maximum_allowed_time"] >= 2 + 2 * minutes + 2 * sqrt(minutes), "The time allowed is too short.")
        require(isinstance(body["reward"], int), {"reward": ["A valid integer is required."]})
        for action in (action for code in body["completion_codes"] for action in code["actions"]):
            require(action["action"] != "REQUEST_RETURN" or action["return_reason"], ["return_reason is required"])
        require_filters(body["filters"])
        study = body | {"id": secrets.token_hex(12), "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return 201, study

    @route("GET", "studies/ID/")
    def study(self, _, key):
        return 200, self.find(self.studies, key) | ({self.currency_field: self.currency} if self.currency else {})

    @route("PATCH", "studies/ID/")
    def change(self, body, key):
        if "filters" in body:
            require(self.studies[key]["status"] == "UNPUBLISHED", {"filters": ["Can't be changed once published."]})
            require_filters(body["filters"])
        body = {"total_available_places": self.studies[key]["total_available_places"]} | body
        require(body["total_available_places"] >= self.studies[key]["total_available_places"], "Can't lower places.")
        is_raised = body["total_available_places"] > self.studies[key]["total_available_places"]
        if is_raised and self.studies[key]["status"] in ("AWAITING REVIEW", "COMPLETED"):
            self.studies[key]["status"] = "ACTIVE"
        self.studies[key] |= body
        return 200, self.studies[key]

    @route("POST", "studies/ID/transition/")
    def transition(self, body, key):
        move = (self.studies[key]["status"], body["action"])
        require(move in STATES, ["That transition is not allowed."])
        self.studies[key]["status"] = STATES[move]
        return 200, self.studies[key]

    @route("GET", "submissions/")
    def list(self, query):
        rows = [each for each in self.submissions.values() if each.study == query["study"]]
        page, size = int(query.get("page", 1)), min(int(query.get("page_size", 20)), 20)  # It may cap the size.
        require(page == 1 or (page - 1) * size < len(rows), "Invalid page.", 404)
        results = [
            {"id": s.id, "participant_id": s.person, "status": s.status, "study_code": s.code, "ip": "203.0.113.9"}
            | {"return_requested": "2027-01-01T10:00:00Z" if s.return_requests else None}
            for s in rows[(page - 1) * size : page * size]
        ]
        following = f"{self.url}/api/v1/submissions/?page={page + 1}" if page * size < len(rows) else None
        return 200, {"results": results, "meta": {"count": len(rows)}, "_links": {"next": {"href": following}}}

    @route("GET", "submissions/ID/")
    def submission(self, _, key):
        s = self.find(self.submissions, key)
        names = {"participant": s.person, "entered_code": s.code, "study_id": s.study, "parent_study_id": s.parent}
        return 200, {"id": s.id, "status": s.status, "bonus_payments": s.bonuses, **names}

    @route("POST", "submissions/bulk-approve/")
    def approve(self, body):
        require(len(body["submission_ids"]) <= 1000, "Too many.")
        for submission in (self.find(self.submissions, key) for key in body["submission_ids"]):
            if submission.status == "AWAITING REVIEW":
                submission.status = "APPROVED"
        return 200, "The request to bulk approve has been made successfully."

    @route("POST", "submissions/ID/transition/")
    def reject(self, body, key):
        require(len(body["message"]) >= 100, {"message": ["Must be at least 100 characters."]})
        require(body["action"] == "REJECT" and body["rejection_category"] in CATEGORIES, "Unknown category.")
        require(self.submissions[key].status in ("AWAITING REVIEW", "REJECTED"), f"{key} is not awaiting review.")
        self.submissions[key].status = "REJECTED"
        return 200, {"id": key}

    @route("POST", "submissions/ID/request-return/")
    def request_return(self, body, key):
        require(body["request_return_reasons"], "Give a reason.")
        self.submissions[key].return_requests += 1
        self.submissions[key].return_reasons = body["request_return_reasons"]
        return 200, {"id": key}

    @route("POST", "submissions/bonus-payments/")
    def set_up_bonuses(self, body):
        ours = [s for s in self.submissions.values() if body["study_id"] in (s.study, s.parent)]
        known, lines = {s.id: s for s in ours} | {s.person: s for s in ours}, []
        for key, amount in (line.split(",") for line in body["csv_bonuses"].split("\n")):
            require(key in known and float(amount) > 0, {"csv_bonuses": [f"{key} is not in this study."]})
            lines.append((known[key], round(float(amount) * 100)))
        require(len(lines) <= 200, "Too many lines.")
        self.batches[key := secrets.token_hex(12)] = lines
        amount = sum(cents for _, cents in lines) + self.skew
        return 201, {"id": key, "amount": amount, "fees": amount // 3, "vat": 0, "total_amount": amount + amount // 3}

    @route("POST", "bulk-bonus-payments/ID/pay/")
    def pay(self, _, key):
        self.in_transit += self.find(self.batches, key)  # Again for every repeat.
        if not self.is_slow:
            self.move_money()
        return 202, "The request to pay has been accepted."

    @route("POST", "messages/")
    def message(self, body):
        require(any(s.person == body["recipient_id"] for s in self.submissions.values()), "Unknown recipient.")
        self.messages.append(body)
        return 204, None

    @route("GET", "messages/")
    def list_messages(self, query):
        theirs = [each for each in self.messages if each["recipient_id"] == query["user_id"]]
        return 200, {"results": [{"sender_id": "f" * 24, "body": html.escape(each["body"])} for each in theirs]}


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def serve(self):
        site, url = self.server.stand_in, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        given, line = json.loads(body) if body else dict(parse_qsl(url.query)), f"{self.command} {url.path}"
        with site.lock:
            site.requests.append(line)
            fault = next((each for each in site.faults if re.search(each[0], line)), None)
            if fault:
                site.faults.remove(fault)
            elif site.busy_every and len(site.requests) % site.busy_every == 0 and "/pay/" not in line:
                fault = (line, 429, False)
            _, how, acts = fault or (line, None, True)
            if acts:
                status, reply = site.answer(self.command, url.path, self.headers.get("Authorization"), given)
        if callable(how):
            self.close_connection = True
            return how()
        if how:
            status, reply = how, Refusal(how, "Insufficient funds." if how == 400 else "Try later.").body
        data = b"<h1>Bad gateway</h1>" if status == 502 else b"" if reply is None else json.dumps(reply).encode()
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "0")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return self.wfile.write(data)

    do_GET = do_POST = do_PATCH = serve

    def log_message(self, *_):
        pass
