"""Small studies of the usual designs, for simulating and planning."""

from tests.taking_part import protocol

FRAME, SOURCE = {"frame": ["gain", "loss"]}, {"source": ["expert", "friend"]}
AGE = {"screen": "age", "questions": [{"name": "age", "type": "number", "label": "Age", "min": 18, "max": 99}]}


def rating(name="rating", **more):
    return {"screen": name, "questions": [{"name": name, "type": "scale", "label": name, "min": 1, "max": 7} | more]}


def vote(options=("yes", "no")):
    return {"screen": "vote", "questions": [{"name": "vote", "type": "choice", "label": "Vote", "options": [*options]}]}


def declaring(predictors, outcome="rating", **more):
    return {"main": {"outcome": outcome, "predictors": predictors} | more}


def between(factors=FRAME, *flow, **more):
    return protocol(*(flow or [rating(), AGE]), factors=factors, **more)


def looped(items, screen=None, **more):
    """Half of the stories are sad."""
    rows = [{"story": f"s{n}", "mood": ["sad", "happy"][n % 2]} for n in range(items)]
    loop = {"loop": "story", "over": "stories", "flow": [screen or rating()]}
    return protocol(loop, materials={"stories": rows}, **more)
