"""Who was analysed, who wasn't, and why."""

import pandas as pd

from experiments.protocol.suppliers import supplied_twice
from experiments.spreadsheets import listed

from .attrition import describe_attrition
from .dataset import Context, Dataset
from .results import Finding, Results, Section, Table

STATUS_WORDS = {
    "active": "Still taking part",
    "timed_out": "Timed out",
    "screened_out": "Screened out",
    "withdrawn": "Withdrew",
    "erased": "Erased",
    "returned": "Returned",
    "rejected": "Rejected",
}


def left_out(data: Dataset) -> pd.DataFrame:
    """Each person who isn't analysed, with one `reason`: how they left, or else the rules that exclude them."""
    people = data.people[~data.people["included"]]
    rules = people["exclusion_reason"].where(people["exclusion_reason"] != "", "excluded")
    reasons = people["status"].where(people["status"] != "finished", rules)
    return people.filter(["participant", "kind", "version", "cell", "status"]).assign(reason=reasons)


def describe_sample(data: Dataset, context: Context) -> Results:
    total, kept, others = len(data.people), len(data.included), left_out(data)
    who = "simulated people" if data.simulated else "people"
    origin = "in the file" if "file" in data.source else "who began the study"
    section = Section("Sample", [Finding(f"Included: {kept:,} of the {total:,} {who} {origin}.")])
    if described := age_and_gender(data):
        section.blocks.append(described)
    if pooled := data.source.get("pooled"):
        section.blocks.append(" ".join(["Pooled by the researcher's choice.", *pooled]))
    if unused := data.source.get("unused_columns"):
        advice = "To compare results by a column, add it to the protocol as a factor or a covariate."
        section.blocks.append(Finding(f"These columns of the file weren't used: {listed(unused)}.", advice))
    twice = {each for run in data.runs.values() for each in supplied_twice(run)}
    section.blocks.extend(
        Finding(f"People gave {measure} twice. This report uses their answer to {used}, and leaves out {dropped}.")
        for measure, used, dropped in sorted(twice)
    )
    if len(others):
        words = {rule.rule: rule.reason for rule in data.protocol.exclusions if rule.reason} | STATUS_WORDS
        rows = []
        for reason, names in others.groupby("reason")["participant"]:
            why = "; ".join(words.get(rule, rule.replace("_", " ").capitalize()) for rule in reason.split("; "))
            rows.append((why, reason, len(names), listed(names)))
        table = pd.DataFrame(rows, columns=["Why", "Rule or status", "People", "Who"])
        section.blocks.append(Table("Who was left out, and why", table, "exclusions.csv lists each person."))
    if "cell" in data.people and total:
        section.blocks.append(Table("Attrition by cell", _attrition(data)))
    return Results(sections=[section]) + describe_attrition(data, context)


def age_and_gender(data: Dataset) -> str:
    """Of the included people, as a methods section gives them. Empty if neither was asked."""
    people, sentences = data.included.reindex(columns=["age", "gender"]), []
    if len(ages := pd.to_numeric(people["age"], errors="coerce").dropna()):
        spread = f", SD = {ages.std():.1f}" if len(ages) > 1 else ""
        sentences.append(
            f"The median age was {ages.median():g} (M = {ages.mean():.1f}{spread}, "
            f"range {ages.min():g} to {ages.max():g}, n = {len(ages):,})."
        )
    if len(genders := people["gender"].replace("", None).dropna().astype(str)):
        counts = genders.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        counted = [f"{gender.replace('_', ' ')} (n = {count:,})" for gender, count in counts.items()]
        blank = f" It was missing for {len(people) - len(genders):,}." if len(genders) < len(people) else ""
        sentences.append(f"Gender was given as {', '.join(counted)}.{blank}")
    return " ".join(sentences)


def _attrition(data: Dataset) -> pd.DataFrame:
    people = data.people
    cells = people["cell"].fillna("").replace("", "Cell not recorded")
    # An erased finisher is still `finished`, and has `erased` as their reason.
    erased = (people["status"] == "finished") & (people["exclusion_reason"] == "erased")
    outcomes = people["status"].mask(erased, "erased").map(STATUS_WORDS).fillna("Excluded")
    outcomes = outcomes.mask(people["included"], "Included")
    counts = pd.crosstab(cells, outcomes)
    order = [each for each in [*STATUS_WORDS.values(), "Excluded"] if each in counts] + ["Included"]
    # A cell that nobody reached is the worst attrition of all, so it gets its row.
    planned = [cell for cell in data.protocol.cells if cell] if set(cells) & set(data.protocol.cells) else []
    counts = counts.reindex(index=sorted({*planned, *counts.index}), columns=order, fill_value=0)
    if not data.protocol.factors:
        counts = counts.rename(index={"Cell not recorded": "Everyone"})
    elif len(counts) > 1:
        counts.loc["All cells"] = counts.sum()
    began = counts.sum(axis="columns")
    kept = [f"{part / whole:.0%}" if whole else "" for part, whole in zip(counts["Included"], began, strict=True)]
    return (
        pd.concat([began.rename("Began"), counts], axis="columns").assign(Kept=kept).rename_axis("Cell").reset_index()
    )
