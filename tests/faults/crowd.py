"""People who take part over real HTTP, try again as a person would, and remember what the server acknowledged."""

import json
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from itertools import count, cycle
from urllib.parse import urlencode

from tests.commands import wait_until
from tests.taking_part import HIDDEN, Person, link, protocol

QUESTIONS = ["first", "second", "third", "fourth", "fifth"]
SCREENS = [
    {"screen": name, "questions": [{"name": name, "type": "number", "label": "How many?", "min": 0, "max": 10**6}]}
    for name in QUESTIONS
]
PROTOCOL = protocol(*SCREENS, factors={"arm": ["a", "b", "c"]})
PATIENCE_SECONDS = 90


class Visitor(Person):
    """With several ports, each page and its form's answer go to the next, as from a load balancer."""

    def __init__(self, url, ports, setbacks):
        self.ports, self.setbacks, self.acknowledged = cycle(port for port in ports for _ in range(2)), setbacks, []
        super().__init__(url)

    def open(self, url):
        return self._load(url, None)

    def send(self, form):
        return self._load(self.url, form)

    def _load(self, url, form):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                response, html = self._request(url, form)
            except (OSError, HTTPException):
                self.setbacks.append("no reply")  # The browser's error page, whose Reload sends the same again.
                time.sleep(0.1)
                continue
            if response.status == 200:
                self.url, self.html = url, html
                return self
            if response.status == 303:
                url, sent, form = response.headers["Location"], form or {}, None
                if url.startswith("/p/"):  # Someone who is turned away is sent back to the link.
                    self.acknowledged += [(name, text) for name, text in sent.items() if name[0] != "_"]
                continue
            assert response.status == 503, html
            self.setbacks.append("answer kept" if "Your answer is still here" in html else "try again")
            form = dict(HIDDEN.findall(html)) or None  # Only what the page itself has kept.
            time.sleep(0.1)
        raise TimeoutError("The server did not come back.")

    def _request(self, url, form):
        client = HTTPConnection("127.0.0.1", next(self.ports), timeout=PATIENCE_SECONDS)
        try:
            if form is None:
                client.request("GET", url)
            else:
                client.request("POST", url, urlencode(form), {"Content-Type": "application/x-www-form-urlencoded"})
            response = client.getresponse()
            return response, response.read().decode()
        finally:
            client.close()


class Crowd:
    """Inside a `with` block, `size` people are taking part at any time. Those who have begun when it ends, finish."""

    def __init__(self, study, *ports, size=8, pause=0.05):
        self.study, self.ports, self.size, self.pause = study, ports, size, pause
        self.people, self.setbacks, self.turns = [], [], [0] * size
        self.numbers, self.is_open = count(1), True

    def __enter__(self):
        self.pool = ThreadPoolExecutor(self.size)
        self.seats = [self.pool.submit(self._fill, seat) for seat in range(self.size)]
        return self

    def __exit__(self, *exception):
        self.leave()

    def leave(self):
        self.is_open = False
        self.pool.shutdown()
        for seat in self.seats:
            seat.result()

    def _fill(self, seat):
        while self.is_open:
            person = Visitor(link(self.study), self.ports[:: -1 if seat % 2 else 1], self.setbacks)
            self.people.append(person)
            while "<form" in person.html:
                time.sleep(self.pause)
                # No two answers are alike, so one that is asked for again, or stored for another screen, shows.
                person.answer(**{name: str(next(self.numbers)) for name in QUESTIONS if name in person.form()})
                assert "Error:" not in person.html
                self.turns[seat] += 1
            if not person.acknowledged:
                return  # The study is full.

    def carries_on(self, turns=3):
        """Waits until every seat has turned that many more pages."""
        goals = [done + turns for done in self.turns]
        wait_until(lambda: self.has_left() or all(done >= goal for done, goal in zip(self.turns, goals, strict=True)))

    def has_left(self):
        return all(seat.done() for seat in self.seats)

    def check_against(self, database):
        """The database has every acknowledged answer exactly once, in both of its places, and no other."""
        told = {person.url.split("/")[2]: person.acknowledged for person in self.people if person.acknowledged}
        logged, rows, cells = defaultdict(list), {}, Counter()
        with database.cursor() as cursor:
            cursor.execute(
                "SELECT token, CAST(answers AS text) FROM experiments_response r JOIN experiments_participant p "
                "ON p.id = r.participant_id WHERE kind = 'live' ORDER BY r.id"
            )
            for token, answers in cursor.fetchall():
                logged[token] += [(name, typed) for name, (_, typed) in json.loads(answers).items()]
            cursor.execute(
                'SELECT token, CAST("values" AS text), ending, cell FROM experiments_participant p '
                "JOIN experiments_identity i ON p.id = i.participant_id WHERE kind = 'live'"
            )
            for token, values, ending, cell in cursor.fetchall():
                rows[token] = (ending, json.loads(values))
                cells[cell] += 1
        assert told
        assert logged == told, "The responses differ from what was acknowledged."
        assert rows == {token: ("completed", _parsed(answers)) for token, answers in told.items()}, "The values differ."
        assert max(cells.values()) - min(cells[cell] for cell in PROTOCOL.cells) <= 1
        return cells


def _parsed(answers):
    return {name: int(text) if name in QUESTIONS else text for name, text in answers}
