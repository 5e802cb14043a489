"""How often the signals report shows a departure in people who lack it. Grether's test alone is in brackets.

python benchmarks/signals_verdicts.py [RUNS]

It tries the built-in study, whose priors are even around 50, and a copy whose priors mostly favour the claim.
"""

import sys

from analysis.power.artefact import ArtefactCheck, rate_tables
from experiments.protocol.loader import as_document, built_in, validate

PEOPLE, MOST_FALSE = 300, 0.08
PRIORS = ([30, 50, 70], [40, 60, 70, 80])

if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 500
    for priors in PRIORS:
        document = as_document(built_in("urn-draws"))
        document["draws"]["prior"]["outcomes"] = priors
        plan = ArtefactCheck.of(validate(document), people=PEOPLE, runs=runs).run()
        print(f"Priors of {priors}: {runs} studies of {PEOPLE} people")
        for departure, rows in rate_tables(plan["rates"], plan["outcomes"]).items():
            print(f"  {departure}")
            for kind, (verdict, grether) in rows.items():
                missed = "  MISSED" if verdict["rate"] > MOST_FALSE else ""
                print(f"    {kind:48}{verdict['rate']:6.1%} ({grether['rate']:.1%}){missed}", flush=True)
