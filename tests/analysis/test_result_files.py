import pandas as pd

from analysis.reports.tables import as_csv


def test_true_and_false_are_spelt_as_r_reads_them():
    table = pd.DataFrame({"plain": [True, False], "gappy": pd.array([None, True]), "mixed": [False, None], "n": [1, 0]})
    assert as_csv(table, simulated=False) == b"plain,gappy,mixed,n\nTRUE,,FALSE,1\nFALSE,TRUE,,0\n"
