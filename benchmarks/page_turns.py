"""Page turns of each built-in study, with 16 people at once and with 160."""

from benchmarks import harness, load
from experiments.protocol.loader import built_in_names


def measure(scale: float) -> None:
    harness.empty_database()
    with load.server() as server:
        for name in built_in_names():
            study = harness.open_study(name, name)
            load.walk(server, study, 8, 0.3)  # Each worker reads the protocol once.
            harness.report(name, load.rate(load.walk(server, study, round(16 * scale), 3 if scale >= 1 else 0.5)))
        harness.report("The server's peak memory", f"{load.peak_mb(server):,.0f} MB")
