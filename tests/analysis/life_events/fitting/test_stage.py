import pandas as pd
import pytest

from analysis.core.dataset import Context, Dataset
from analysis.core.results import Figure, Finding
from analysis.life_events.fitting import sampling
from analysis.life_events.fitting.stage import fit_models
from analysis.reports.figures import render_figure
from experiments.protocol.loader import built_in


def run(trials, left_out=None, **options):
    people = pd.DataFrame({"participant": trials["participant"].unique()})
    people = people.assign(
        included=~people["participant"].isin(left_out or {}),
        status=[(left_out or {}).get(name, "finished") for name in people["participant"]],
        age=20 + 3 * people.index,
    )
    results = fit_models(Dataset(built_in("life-events"), people, trials), Context(options=options))
    return results, results.estimates_table().set_index("term"), results.participants.set_index("participant")


def blocks(results, kind):
    return [block for section in results.sections for block in section.blocks if isinstance(block, kind)]


@pytest.fixture
def briefly(monkeypatch):
    monkeypatch.setattr(sampling, "_first_try", lambda *sizes: (100, 0.8))
    monkeypatch.setattr(sampling, "ATTEMPTS", 1)


def test_powells_trials_give_brmss_estimates(shared):
    _, ours, people = run(pd.read_csv(shared / "reference/life-events.csv"))
    theirs = pd.read_csv(shared / "reference/life-events.expected.csv", index_col="term")
    assert not ours["note"].str.contains("not_converged").any()
    for term, row in theirs[theirs["lower"].notna()].iterrows():
        assert ours.loc[term, "estimate"] == pytest.approx(row["estimate"], abs=row["se"] / 4), term
        assert ours.loc[term, "se"] == pytest.approx(row["se"], rel=0.1), term
    within = {"conservatism.r2": 0.001, "optimism.n_pessimists": 3, "optimism.n_optimists": 3}
    for term, margin in (within | {"conservatism.elpd_gain": 20, "optimism.elpd_gain": 20}).items():
        assert ours.loc[term, "estimate"] == pytest.approx(theirs.loc[term, "estimate"], abs=margin), term
    assert ours.loc["conservatism.elpd_gain", "se"] == pytest.approx(136.085, rel=0.03)

    expected = pd.read_csv(shared / "reference/life-events.participants.csv", index_col="participant")
    for name in ("alpha", "beta"):
        assert ((people[name] - expected[name]).abs() / expected[f"{name}_se"]).max(skipna=False) < 0.25
        assert 0.95 < (people[f"{name}_se"] / expected[f"{name}_se"]).median() < 1.05
    assert people["alpha_label"].eq("conservative").equals(people["alpha_upper"] < 1)
    assert people["beta_label"].eq("optimist").equals(people["beta_lower"] > 0)


def test_one_person_who_never_updates_gets_an_alpha_near_zero_and_a_caution(ragged):
    _, estimates, people = run(ragged[ragged["participant"] == "s8"])
    assert people.loc["s8", "alpha"] == pytest.approx(0, abs=0.05)
    assert people.loc["s8", "alpha_label"] == "conservative"
    assert estimates.loc["conservatism.alpha", "note"].startswith("few_people")
    assert estimates.loc["conservatism.r2", "note"].startswith("never_updates")


def test_only_negative_events_are_fitted_and_drawn(ragged):
    results, estimates, people = run(ragged[ragged["valence"] == "negative"])
    assert estimates.loc["optimism.beta", "note"] == ""
    assert people.loc["s1", "note"].startswith("one_kind_of_news")
    figures = blocks(results, Figure)
    assert [figure.name for figure in figures] == ["predictions", "people", "examples", "traits"]
    assert all(len(render_figure(figure, simulated=False)) == 2 for figure in figures)


@pytest.mark.parametrize(
    ("change", "term", "reason"),
    [
        ({"base_rate_estimate": 1, "valence": "negative"}, "optimism.beta", "one_kind_of_news"),
        ({"base_rate_estimate": lambda trials: trials["base_rate"]}, "conservatism.alpha", "no_evidence"),
        ({"risk_after": float("nan")}, "rational.precision", "no_complete_trials"),
    ],
)
def test_what_the_data_cannot_give_is_explained(change, term, reason, ragged, briefly):
    _, estimates, people = run(ragged.assign(**change), sensitivity=True)
    assert estimates.loc[term, "estimate"] is None
    assert estimates.loc[term, "note"].startswith(reason)
    assert "beta" not in people


def test_a_fit_that_misses_its_checks_says_so_first(ragged, briefly):
    results, estimates, people = run(ragged)
    assert "did not converge" in blocks(results, Finding)[0].text
    assert estimates.loc["optimism.beta", "note"].startswith("not_converged")
    assert people["note"].str.contains("not_converged").all()


def test_a_gain_over_a_model_that_missed_its_checks_says_so(ragged, briefly, monkeypatch):
    monkeypatch.setattr(sampling.Posterior, "converged", property(lambda self: self.model != "conservatism"))
    notes = run(ragged)[1]["note"]
    assert notes["optimism.elpd_gain"].startswith("not_converged") and not notes["optimism.beta"]


def test_sensitivity_puts_back_the_excluded_but_never_the_withdrawn(ragged, briefly):
    trials = ragged.assign(risk_after=ragged["risk_after"].clip(1, 99).mask(ragged.index.isin([4, 5, 6]), 0))
    trials = trials.assign(**{name: trials[name].clip(1, 99) for name in ("risk_before", "base_rate_estimate")})
    results, estimates, _ = run(trials, {"s8": "finished", "s7": "withdrawn"}, sensitivity=True)
    table = results.sections[-1].blocks[-1].rows
    assert table["People"].tolist() == [6, 6, 6, 6, 7]
    assert table["Trials"].tolist() == [31, 31, 31, 28, 37]
    alphas = estimates["estimate"].filter(regex=r"^sensitivity.*alpha")
    assert alphas["sensitivity.main.alpha"] == estimates.loc["conservatism.alpha", "estimate"]
    assert alphas.nunique() == 5


def test_moving_against_the_evidence_is_not_called_conservative(optimists, briefly):
    trials = optimists.head(120)
    contrary = trials.assign(risk_after=(2 * trials["risk_before"] - trials["risk_after"]).clip(1, 99))
    said = [each.text for each in blocks(run(contrary)[0], Finding)]
    assert any("against the evidence" in text for text in said)
    assert not any("as conservative" in text for text in said)


def test_a_weight_that_the_data_leave_open_is_given_as_a_range(ragged, briefly):
    said = next(each.text for each in blocks(run(ragged.head(1))[0], Finding) if "This model" in each.text)
    assert "can't tell updating from rational" in said and "% to " in said


def test_a_beta_that_comes_from_a_habit_is_set_against_the_verdict(shared, briefly):
    trials = pd.read_csv(shared / "reference" / "life-events.csv").head(1600)
    results, estimates, _ = run(trials.assign(risk_after=trials["base_rate"]))
    assert estimates.loc["optimism.beta", "upper"] < 0
    said = " ".join(blocks(results, str) + [each.text for each in blocks(results, Finding)])
    assert "This differs from the verdict" in said and "pessimistic" not in said
    assert "beta_label" not in [column.name for column in results.participant_columns]
