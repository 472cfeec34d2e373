"""How the nightly loads went."""

from collections import defaultdict

from starlette.responses import Response

from oncochart.render.timeline import trend
from oncochart.web.visit import Visit

RUNS, MOST_REJECTS = 30, 200


def loads(visit: Visit) -> Response:
    steward = visit.warehouse.steward
    rows, rejects = steward.status(RUNS).records(), steward.rejects().records()
    by_source = defaultdict(list)
    for row in reversed(rows):
        if row["source"]:
            by_source[row["source"]].append(row)
    trends = {
        source: [
            trend([(f"run {run['run']}", run[count] or 0) for run in runs], count)
            for count in ("loaded", "rejected")
        ]
        for source, runs in by_source.items()
    }
    return visit.page(
        "loads.html",
        latest=[row for row in rows if row["run"] == rows[0]["run"]],
        runs=list({row["run"]: row for row in rows}.values()),
        trends=dict(sorted(trends.items())),
        rejects=rejects[:MOST_REJECTS],
        rejected=len(rejects),
    )
