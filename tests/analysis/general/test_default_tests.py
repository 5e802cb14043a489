import numpy as np
import pytest
from pytest import approx
from scipy import stats

from analysis.core.family import family_of
from analysis.core.results import Table
from analysis.general.default_models import choose, design_variates
from analysis.general.rows import expected_rows, included_rows
from benchmarks.false_positives import DESIGNS, rejections
from experiments.protocol.variates import counterbalancing, find_outcome
from tests.analysis.general.designs import FRAMES, RATING, VOTE, analysed, dataset, framed, looped, protocol, screen

TWO_BY_TWO = {"frame": FRAMES, "source": ["expert", "peer"]}
LISTS = {"list": ["a", "b"]}


def noise(run, item, rng):
    return {"rating": rng.gauss(0, 1)}


def formula_of(study):
    outcome = find_outcome(study, "rating")
    rows = expected_rows(study, outcome.loop, [outcome, *design_variates(study, outcome.loop)])
    return choose(study, outcome, rows).main.formula.removeprefix("rating ~ ")


def table_text(results):
    return "\n".join(each.rows.to_csv() for each in results.blocks(Table))


def test_two_items_at_opposite_ends_are_compared_and_not_averaged():
    def answer(run, item, rng):
        return {"rating": rng.choice([1, 2] if item == "s0" else [6, 7])}

    study = looped(framed(2))
    found, text, _ = analysed(study, 30, answer)
    runs = dataset(study, 30, answer).runs.values()
    gain, loss = ([run.values["rating"][item] for run in runs] for item in ("s0", "s1"))
    assert found["rating.mean.story.frame=loss"].estimate == approx(np.mean(loss))
    difference = found["exploratory.rating.difference.story.frame=gain,loss"]
    assert difference.estimate == approx(np.mean(gain) - np.mean(loss))
    assert difference.statistic == approx(stats.ttest_rel(gain, loss).statistic, rel=0.25)
    assert "Exploratory: On average, rating was lower where story.frame is gain" in text
    assert "may not hold for other materials" in text


def test_two_groups_get_students_t_and_holm_covers_every_outcome():
    def answer(run, item, rng):
        return {"rating": rng.gauss(run.factors["frame"] == "gain", 1)}

    study = protocol(screen(RATING, VOTE, {**RATING, "name": "other"}), factors={"frame": FRAMES})
    found, _, _ = analysed(study, 80, answer)
    values = [run.values["rating"] for run in dataset(study, 80, answer).runs.values()]
    test = found["exploratory.rating.test.frame"]
    assert test.p == approx(stats.ttest_ind(values[::2], values[1::2]).pvalue)
    assert test.extra["p_holm"] == approx(3 * test.p)
    assert found["exploratory.vote.yes.test.frame"].df is None


@pytest.mark.parametrize(
    ("study", "formula"),
    [
        (protocol(screen(RATING), factors=TWO_BY_TWO), "frame + source + frame:source"),
        (looped(framed(12)), "story.frame + (1 + story.frame | participant) + (1 | story)"),
        (looped([{}] * 8, factors={"frame": FRAMES}), "frame + (1 | participant) + (1 + frame | story)"),
        (
            looped([{}] * 12, draws={"frame": {"type": "element", "outcomes": FRAMES, "at": "story"}}),
            "frame + (1 + frame | participant) + (1 + frame | story)",
        ),
        (
            protocol(
                screen(RATING),
                draws={"coin": {"type": "coin", "percent": 50}},
                scores={"side": {"formula": "'a' if coin else 'b'"}},
            ),
            "coin",
        ),
        (looped([{}] * 2), "story + (1 | participant)"),
        (looped(framed(12), loop={"sample": 1}), "story.frame + (1 | story)"),
        (
            looped([{"risk": n * 10} for n in range(8)]),
            "story.risk + (1 + story.risk | participant) + (1 | story)",
        ),
        (
            looped(framed(12), loop={"where": "story.frame == shown"}, factors={"shown": FRAMES}),
            "shown + (1 | participant) + (1 | story)",
        ),
        (
            looped(
                [{"half": "ab"[n % 2]} for n in range(12)],
                factors=LISTS,
                scores={"frame": {"formula": "'gain' if story.half == list else 'loss'"}},
            ),
            "frame + (1 + frame | participant) + (1 + frame | story)",
        ),
        (
            looped(
                [{"topic": f"t{n // 2}", "frame": FRAMES[n % 2], "list": "ab"[(n + n // 2) % 2]} for n in range(12)],
                loop={"where": "story.list == list"},
                factors=LISTS,
            ),
            "story.frame + (1 + story.frame | participant) + (1 | story) + (1 | story.topic)",
        ),
    ],
)
def test_the_model_follows_the_design(study, formula):
    assert formula_of(study) == formula


def test_an_order_is_reported_apart():
    study = looped(framed(6), loop={"reverse_if": "list == 'b'"}, factors=LISTS)
    found, _, results = analysed(study, 24, noise)
    assert counterbalancing(study) == ["list"]
    assert [term for term in found if "test.list" in term and "eta" not in term] == [
        "counterbalancing.rating.test.list"
    ]
    assert [each.title for each in results.sections[:2]] == ["Exploratory tests", "Counterbalancing"]


def test_what_is_not_tested_is_named():
    rows = [row | {"colour": "red" if row["frame"] == "gain" else "blue"} for row in framed(6)]
    age = {**RATING, "name": "age", "measure": "age"}
    same = {**RATING, "name": "same"}
    study = looped(rows, RATING, same, before=[screen(age, name="about")])
    text = table_text(analysed(study, 12, lambda *_: {"same": 3})[2])
    assert "story.colour,It can't be told apart" in text and "story.text,It is different for every story" in text
    assert "age,It describes the sample" in text and "same,Everyone gave the same answer" in text


def test_a_question_that_one_level_sees_is_tested_against_the_other_factor():
    study = protocol(screen(RATING, when="frame == 'gain'"), factors=TWO_BY_TWO)
    found, _, _ = analysed(study, 40, noise)
    assert found["exploratory.rating.test.source"].df == 18 and "exploratory.rating.test.frame" not in found


def test_a_perfect_split_is_still_tested():
    def answer(run, item, rng):
        return {"vote": "yes" if run.factors["frame"] == "gain" or rng.random() < 0.2 else "no"}

    found, text, _ = analysed(protocol(screen(VOTE), factors={"frame": FRAMES}), 60, answer)
    assert found["exploratory.vote.yes.test.frame"].p < 0.001 and "compares shares" in text


def test_alpha_turns_reversed_items():
    given = iter([(1, 5, 2), (2, 4, 2), (4, 3, 5), (5, 1, 4)])
    rows = [{"name": name, "label": name} for name in "abc"]
    grid = {"name": "grid", "type": "matrix", "label": "Rate", "rows": rows}
    study = protocol(screen(grid), scores={"total": {"items": list("abc"), "reverse": ["b"]}})
    found, _, _ = analysed(study, 4, lambda *_: dict(zip("abc", next(given), strict=True)))
    # By hand: the items' sums of squares are 10, 8.75 and 6.75, and that of the totals 4, 6, 12 and 14 is 68.
    assert found["alpha.total"].estimate == approx(1.5 * (1 - 25.5 / 68))


def test_a_long_survey_is_tested_only_in_the_full_analysis():
    screens = [screen(*({**RATING, "name": f"q{page}_{n}"} for n in range(50)), name=f"s{page}") for page in range(7)]
    long, short = (protocol(*flow, factors={"frame": FRAMES}) for flow in (screens, screens[:2]))
    assert family_of(long).has_fit(long) and not family_of(short).has_fit(short)
    assert "exploratory" not in [stage.name for stage in family_of(long).stages(long, quick=True)]


def test_a_pooled_version_may_lack_a_question():
    newer = protocol(screen(RATING, VOTE), factors={"frame": FRAMES})
    older = dataset(protocol(screen(RATING), factors={"frame": FRAMES}), 4, noise)
    assert included_rows(older, "", [find_outcome(newer, "vote")])["vote.yes"].isna().all()


@pytest.mark.parametrize("design", list(DESIGNS)[:3])
def test_with_no_true_effect_about_one_test_in_twenty_rejects(design):
    rates = rejections(design, runs=120)
    assert 0.01 <= np.mean(list(rates.values())) <= 0.1
