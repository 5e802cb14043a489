"""The live dashboard."""

import math
from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from experiments.exports.tables import snapshot
from experiments.models import Study, Version

from . import monitor_counts as counts
from .frame import DataSwitch, choose_data, render, study_page
from .monitor_arrivals import arrivals


@study_page()
def monitor(request: HttpRequest, study: Study) -> HttpResponse:
    with snapshot():  # Otherwise people who arrive between two queries would make the tables disagree.
        data = choose_data(request, study)
        figures = _figures(data)
    return render(request, "admin/studies/monitor.html", title="Monitor", data=data, now=timezone.now(), **figures)


def _figures(data: DataSwitch) -> dict[str, Any]:
    if not (times := counts.times(data)):
        return {}
    study, taken = data.study, {version for version, *_ in times}
    # A preview may be of a draft.
    versions = list(Version.with_drafts.filter(pk__in=taken).defer("content").order_by("-number"))
    protocols = {version.pk: version.protocol for version in versions}
    standing = counts.standing(data, protocols)
    stops, held = standing.stops, standing.filled
    lost = sum((stop.cells for stop in stops), start=Counter[str]())
    share = math.ceil(study.places / len(study.protocol.cells)) if study.places and not data.is_test else None
    return {
        "total": standing.total,
        "held": held.total(),
        "cells": [(cell, each, held[cell], lost[cell]) for cell, each in standing.cells.items()],
        "share": share,
        "fullest": share or max(held.values(), default=0) or 1,
        "arrivals": arrivals([started_at for *_, started_at, _ in times]),
        "stops": stops,
        "worst_stop": max((stop.lost for stop in stops), default=0) or 1,
        "paces": counts.paces(times, versions),
        "checks": counts.checks(data, protocols),
        "errors": counts.input_errors(data),
        "flags": counts.flags(data),
    }
