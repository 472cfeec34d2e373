"""Reports with their findings highlighted, as one page that needs nothing else."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import pairwise

from etl.mapping.findings import derivation
from nlp.report import Answer, Finding, Report
from oncochart.render.pages import render

HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Reports</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.6 system-ui, sans-serif; color: #1d2430; max-width: 76rem; margin: 2rem auto;
       padding: 0 1rem }
section { display: grid; grid-template-columns: minmax(0, 1fr) 22rem; gap: 0 2rem; align-items: start }
h2 { grid-column: 1 / -1; font-size: 1.1rem; border-bottom: 1px solid #ccd3dd; margin-top: 2rem }
.text { white-space: pre-wrap; overflow-wrap: anywhere; margin: 0 }
table { border-collapse: collapse; position: sticky; top: 1rem }
th, td { text-align: left; vertical-align: top; padding: .1rem .8rem .1rem 0 }
th { font-weight: normal; color: #556070 } small { color: #556070 }
"""
HEAD += (
    render("marks.css")
    + """
</style>
<p><mark class="answer">an answer's evidence</mark> <mark class="asserted">asserted</mark>
<mark class="negated">negated</mark> <mark class="uncertain">uncertain</mark>
<mark class="ignored">set aside</mark> <small>Point at a highlight for its rule.</small></p>
"""
)
# Where findings overlap, the first of these shows.
STYLES = ("negated", "uncertain", "answer", "asserted", "ignored")


def page(reports: Iterable[tuple[str, str, Report]]) -> Iterator[str]:
    """The page in pieces, from each report's name, text and reading."""
    yield HEAD
    for name, text, report in reports:
        rows = [f"<tr><th>{key}<td>{_answer(answer)}" for key, answer in report.answers.items()]
        rows += [
            f"<tr><th>{key}<td><small>in conflict: {escape(' and '.join(map(str, values)))}</small>"
            for key, values in report.conflicts.items()
        ]
        for number, lesion in enumerate(report.lesions, 1):
            parts = (
                f"{key} {' '.join(v) if isinstance(v, list) else v}"
                for key, v in lesion.summary.items()
            )
            rows.append(f"<tr><th>lesion {number}<td>{escape(', '.join(parts))}")
        table = "".join(rows) or "<tr><td><small>No answers</small>"
        yield f'<section><h2>{escape(name)}</h2><p class="text">{highlighted(text, report)}</p>'
        yield f"<table>{table}</table></section>\n"


def highlighted(text: str, report: Report) -> str:
    evidence = {(answer.start, answer.end) for answer in report.answers.values()}
    edges = sorted(
        {0, len(text), *(edge for found in report.findings for edge in (found.start, found.end))}
    )
    coming = sorted(report.findings, key=lambda found: -found.start)
    active: list[Finding] = []
    pieces = []
    for start, end in pairwise(edges):
        while coming and coming[-1].start <= start:
            active.append(coming.pop())
        active = [found for found in active if found.end > start]
        piece = escape(text[start:end])
        if active:
            style = min((_style(found, evidence) for found in active), key=STYLES.index)
            piece = f'<mark class="{style}" title="{escape("; ".join(map(_title, active)))}">{piece}</mark>'
        pieces.append(piece)
    return "".join(pieces)


def _style(found: Finding, evidence: set[tuple[int, int]]) -> str:
    if found.ignored:
        return "ignored"
    return (
        "answer"
        if found.assertion == "asserted" and (found.start, found.end) in evidence
        else found.assertion
    )


def _title(found: Finding) -> str:
    marks = [
        found.rule,
        found.ignored,
        found.historical and "historical",
        found.relative and "a relative's",
    ]
    return f"{found.kind} {found.value} ({', '.join(mark for mark in marks if mark)})"


def _answer(answer: Answer) -> str:
    value = f"{answer.value:g}" if isinstance(answer.value, float) else str(answer.value)
    basis = escape(derivation(answer) or "")
    how = f" <small>derived{basis and ': '}{basis}</small>" if answer.derived else ""
    return f"<b>{escape(value)}</b>{how}"
