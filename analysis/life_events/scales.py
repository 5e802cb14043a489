"""Percentages, proportions and log odds."""

from typing import Any

import numpy as np
import pandas as pd

# Answers of 0 and 100 have no log odds. Powell's script moves them this far in.
FLOOR = 0.005


def proportion(percent: Any, floor: float = FLOOR) -> Any:
    return np.clip(percent / 100, floor, 1 - floor)


def log_odds(percent: Any, floor: float = FLOOR) -> Any:
    p = proportion(percent, floor)
    return np.log(p / (1 - p))


def expit(logit: Any) -> Any:
    return 1 / (1 + np.exp(-logit))


def signs_of(valences: Any) -> np.ndarray:
    """1 for a positive event, −1 for a negative one and 0 for a neutral one."""
    valences = pd.Series(valences)
    return (valences == "positive").to_numpy(int) - (valences == "negative").to_numpy(int)


def is_good_news(sign: Any, base_rate: Any, base_rate_estimate: Any) -> Any:
    """Whether a bad event is rarer than the person thought, or a good one commoner. A tie is not good news."""
    return sign * (base_rate - base_rate_estimate) > 0
