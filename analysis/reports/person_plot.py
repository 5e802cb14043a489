"""One person's predicted against observed values, as coordinates for a small SVG. It needs no numeric library."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from analysis.core.family import Prediction

from . import formatting

# The square that templates/analysis/person_plot.html draws in.
LEFT, TOP, SIDE = 52, 10, 220


def person_plot(trials: Sequence[Mapping[str, Any]], predictions: Sequence[Prediction]) -> dict[str, Any] | None:
    """Of the first prediction that these trials have. Both axes share a scale, so that agreement is the diagonal."""
    for prediction in predictions:
        pairs = [(trial.get(prediction.predicted), trial.get(prediction.observed)) for trial in trials]
        if points := [(x, y) for x, y in pairs if x is not None and y is not None]:
            return _laid_out(points) | {"what": prediction.what}
    return None


def _laid_out(points: list[tuple[float, float]]) -> dict[str, Any]:
    values = [value for point in points for value in point]
    reach = max(map(abs, values)) or 1
    unit = 10 ** math.floor(math.log10(reach))
    high = float(next(unit * step for step in (1, 2, 4, 6, 8, 10, 20) if unit * step >= reach))
    low = -high if min(values) < 0 else 0.0

    def place(x: float, y: float) -> dict[str, str]:
        across, up = ((value - low) / (high - low) * SIDE for value in (x, y))
        return {"x": f"{LEFT + across:.1f}", "y": f"{TOP + SIDE - up:.1f}"}

    ticks = [low + (high - low) * quarter / 4 for quarter in range(5)]
    return {
        "ticks": [place(tick, tick) | {"text": formatting.number(tick)} for tick in ticks],
        "points": [
            place(x, y) | {"text": "Predicted {}, observed {}".format(*formatting.column([x, y]))} for x, y in points
        ],
    }
