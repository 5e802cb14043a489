"""Reading and checking the built-in protocols, and two at the size limits."""

from benchmarks import harness
from experiments.families import family_of
from experiments.protocol.loader import as_yaml, built_in, built_in_names, parse_protocol, validate
from experiments.protocol.prelaunch import check


def measure(scale: float) -> None:
    def ask(name: str) -> dict:
        return {"screen": name, "questions": [{"name": name, "type": "number", "label": "How many?"}]}

    head = {"format": 1, "title": "Large", "minutes": 60, "consent": {"text": "Hello"}}
    head["factors"] = {name: list(range(10)) for name in "abc"}
    groups = [{"group": f"g{g}", "flow": [ask(f"q{g}_{n}") for n in range(499)]} for g in range(4)]
    protocols = {name: built_in(name) for name in built_in_names()}
    protocols["1,000 cells of 20 screens"] = validate(head | {"flow": [ask(f"q{n}") for n in range(20)]})
    protocols["1,000 cells of 2,000 screens"] = validate(head | {"flow": groups})
    for name, protocol in protocols.items():
        family_of(protocol)  # Loads pandas, once.
        source = as_yaml(protocol)
        with harness.timed(name):
            check(parse_protocol(source))
