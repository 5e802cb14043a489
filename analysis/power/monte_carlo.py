"""What every simulation reports about its own uncertainty and origin."""

from importlib.metadata import version
from typing import Any

import numpy as np
from scipy.special import ndtri

from experiments.protocol.schema import Protocol

Z = ndtri(0.975)


def rate(outcomes: Any) -> dict[str, float]:
    """The mean of one outcome per run, with Wilson's 95% interval.

    An outcome may be a share of cells. Those vary less than yes or no, and count as that many more runs.
    """
    values = np.asarray(outcomes, float)
    p, n = values.mean(), len(values)
    if values.var() > 1e-12:
        n *= p * (1 - p) / values.var()
    centre, margin = p + Z**2 / (2 * n), Z * np.sqrt(p * (1 - p) / n + (Z / (2 * n)) ** 2)
    lower, upper = np.clip(np.array([centre - margin, centre + margin]) / (1 + Z**2 / n), 0, 1)
    return {"rate": round(float(p), 6), "lower": round(float(lower), 6), "upper": round(float(upper), 6)}


def provenance(protocol: Protocol) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("credence", "numpy", "scipy", "pandas")}
    return {"protocol_hash": protocol.hash, "libraries": libraries}
