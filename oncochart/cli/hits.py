"""Prints similar patients with their explanations, and a validation's result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oncochart.cli.output import Format, note, show, show_json
from oncochart.explanations import HEADINGS, in_words
from oncochart.values import cell
from warehouse.queries import Rows
from warehouse.wording import some

if TYPE_CHECKING:
    from cbr.validation import Validation
    from oncochart.neighbours import Neighbours

# The screen shows this much. CSV and JSON hold everything.
SHOWN_VARIABLES, EXPLAINED_HITS, SHOWN_ITEMS, SHOWN_CLASSES = 7, 10, 4, 12


def show_hits(found: Neighbours, form: Format, explained: bool) -> None:
    table = found.table
    if form is Format.table:
        _on_screen(found, explained)
    elif not explained:
        show(table, form)
    elif form is Format.json:
        show_json(
            [row | why for row, why in zip(table.to_dicts(), found.explanations, strict=True)]
        )
    else:
        rows = [
            (*row, *("; ".join(items) for items in in_words(why, {}, {}).values()))
            for row, why in zip(table.rows(), found.explanations, strict=True)
        ]
        show(Rows([*table.columns, *HEADINGS], rows), form)


def _on_screen(found: Neighbours, explained: bool) -> None:
    titles = found.titles
    table, asked = found.table.rename(titles), found.asked.rename(titles, strict=False)
    heaviest = [titles[one] for one in sorted(found.variables, key=lambda v: -found.weights[v])]
    shown = [*([titles[found.label]] if found.label else []), *heaviest[:SHOWN_VARIABLES]]
    if len(asked) == 1:
        own = asked.row(0, named=True)
        values = [
            f"{n} {cell(own[n])}"
            for n in (*shown, *heaviest[SHOWN_VARIABLES:])
            if own[n] is not None
        ]
        note(f"Patient {own.get('patient_num', 'as described')}: {', '.join(values)}\n")
    leading = [name for name in table.columns[1:] if name not in asked.columns]
    show(table.select("patient_num", *leading, *shown), Format.table)
    if table.is_empty():
        note("There are no candidates.")
    if not explained:
        return
    others = asked.to_dicts() if len(asked) == 1 else None
    for hit, why in zip(table.iter_rows(named=True), found.explain(EXPLAINED_HITS), strict=False):
        why["shares"] = {titles[name]: part for name, part in why["shares"].items()}
        why["missing"] = [titles[name] for name in why["missing"]]
        to = hit.get("nearest_member", hit.get("asked"))
        print(f"\nPatient {hit['patient_num']}" + (f", against {cell(to)}" if to else ""))
        told = in_words(why, hit, others[0] if others else {})
        if not any(told.values()):
            print("  the same in all that is compared")
        for key, items in told.items():
            if items:
                rest = f"; and {len(items) - SHOWN_ITEMS} more" if len(items) > SHOWN_ITEMS else ""
                listed = (
                    some(items, 12) if key == "missing" else "; ".join(items[:SHOWN_ITEMS]) + rest
                )
                print(f"  {HEADINGS[key]:15}{cell(listed)}")
    if len(table) > EXPLAINED_HITS:
        note(f"\nThe first {EXPLAINED_HITS} are explained here, and all in --format csv or json.")


def show_validation(result: Validation) -> None:
    print(
        f"{result.patients:,} labelled patients; {result.protocol}; {result.predictions:,} predictions\n"
        f"Accuracy {result.accuracy:.1%} (standard deviation {result.deviation:.1%}), balanced "
        f"{result.balanced_accuracy:.1%}. Guessing the commonest class gives {result.baseline:.1%}.\n"
    )
    counts = {(actual, guess): count for actual, guess, count in result.confusion.rows()}
    classes = sorted({name for pair in counts for name in pair})
    if len(classes) <= SHOWN_CLASSES:
        rows = [[one, *(counts.get((one, other), 0) for other in classes)] for one in classes]
        show(Rows(["actual \\ predicted", *classes], rows), Format.table)
    else:
        print(f"The confusion matrix has {len(classes)} classes. See it with --format json.")
    if len(result.grid) > 1:
        scores = {(lam, k): f"{accuracy:.1%}" for lam, k, accuracy in result.grid.rows()}
        lams, ks = (sorted(set(result.grid[name])) for name in ("lambda", "k"))
        rows = [[lam, *(scores.get((lam, k)) for k in ks)] for lam in lams]
        print()
        show(Rows(["λ", *(f"k = {k}" for k in ks)], rows), Format.table)
        print(
            f"\nBest: --lambda {result.lam:g} -k {result.k}. The accuracy at the top is of λ and k "
            "as chosen within each case base."
        )
