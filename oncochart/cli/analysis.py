"""The `associate` and `prepare` commands."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import oncochart
from oncochart.cli.options import Form, Scheduler, assignments, with_dialect, with_warehouse
from oncochart.cli.output import Format, note, progress, show
from warehouse.errors import InputError

# A table on the screen shows this much. CSV and JSON hold everything.
SHOWN_PAIRS = 25
SHOWN_STATISTICS = ["x", "y", "n", "measure", "strength", "mas", "mev", "mcn", "spearman"]
SHOWN_WHEN_RANKED = {"theta": ["theta", "relevance"], "nonlinearity": ["r2", "mic_r2"]}
HIDDEN_IN_PROFILE = ["missing_share", "distinct", "min", "max"]

Cohort = Annotated[
    str | None,
    Option(help="Only these patients: a saved cohort, or an expression.", metavar="NAME"),
]
From = Annotated[
    Path | None, Option("--from", help="A table to use instead of the warehouse.", metavar="FILE")
]
Report = Annotated[Path | None, Option(help="Write a page of pictures.", metavar="FILE.html")]


def _names(flag: str, text: str, metavar: str = "NAME") -> Any:
    return Option(flag, help=f"{text} Repeatable.", metavar=metavar)


@with_warehouse
@with_dialect
def associate(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    cohort: Cohort = None,
    file: From = None,
    x: Annotated[list[str] | None, _names("-x", "Test these against the rest.")] = None,
    y: Annotated[list[str] | None, _names("-y", "Test -x against only these.")] = None,
    top: Annotated[int | None, Option(min=1, help="Print only the first so many pairs.")] = None,
    select: Annotated[
        int | None, Option(min=1, help="Choose K predictors of -x, none like another.", metavar="K")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="How alike is too alike: 0.8 to select, 0.9 to mark in a report.")
    ] = None,
    rank: Annotated[
        str, Option(help="significance, strength, theta (the paper's) or nonlinearity.")
    ] = "significance",
    weights: Annotated[
        str, Option(help="Those of MIC, MAS, MEV and MCN in theta.", metavar="W,W,W,W")
    ] = "1,1,1,1",
    distance_correlation: Annotated[
        bool, Option("--distance-correlation", "--dcor", help="Add the column dcor.")
    ] = False,
    censored: Annotated[
        list[str] | None, _names("--censored", "A time and its event column.", "TIME=EVENT[=VALUE]")
    ] = None,
    order: Annotated[
        list[str] | None, _names("--order", "A column's categories, lowest first.", "NAME=A,B,C")
    ] = None,
    estimator: Annotated[str, Option(help="mic_approx or mic_e.")] = "mic_approx",
    alpha: Annotated[float, Option(help="A grid has at most n^alpha cells.")] = 0.6,
    c: Annotated[float, Option("--c", help="Places to cut that are tried for each column.")] = 15,
    seed: Annotated[int, Option(min=0, help="Seeds the permutation tests.")] = 0,
    report: Report = None,
    scheduler: Scheduler = None,
    form: Form = Format.table,
) -> None:
    """Rank pairs of variables by how surely they are associated.

    Example: oncochart associate -x "Tumour size"
    """
    from oncochart.workers import cluster_or, threads

    try:
        exponents = [float(weight) for weight in weights.split(",")]
    except ValueError:
        raise InputError("Give --weights as four numbers with commas between them.") from None
    with progress() as told, cluster_or(threads, scheduler) as executor:
        pairs = _on("associate", warehouse, cohort, file)(
            x=x or (),
            y=y or (),
            censored=dict(map(_censored, censored or ())),
            order={name: text.split(",") for name, text in assignments(order, "--order")},
            select=select,
            threshold=threshold,
            rank=rank.lower(),
            weights=exponents,
            distance_correlation=distance_correlation,
            estimator=estimator.lower(),
            alpha=alpha,
            c=c,
            seed=seed,
            report=report,
            executor=executor,
            progress=partial(told, "Testing pairs"),
            **dialect,
        )
    shown = pairs.head(top or (SHOWN_PAIRS if form is Format.table and not select else len(pairs)))
    if form is Format.table:
        extra = [*SHOWN_WHEN_RANKED.get(rank.lower(), ()), *["dcor"] * distance_correlation]
        notes = ["note"] if shown["note"].count() else []
        shown = shown.select(*SHOWN_STATISTICS, *extra, "p", "q", *notes)
    show(shown, form)
    if len(shown) < len(pairs) and not top:
        untested = pairs["p"].null_count()
        note(
            f"The first {len(shown)} of {len(pairs):,} pairs"
            + (f", of which {untested:,} could not be tested" if untested else "")
            + ". See more with --top or --format csv."
        )


@with_warehouse
@with_dialect
def prepare(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    cohort: Cohort = None,
    file: From = None,
    x: Annotated[list[str] | None, _names("-x", "The predictors, if not all numbers.")] = None,
    keep: Annotated[
        list[str] | None, _names("--keep", "Leave as it is, such as the outcome.")
    ] = None,
    train: Annotated[
        str | None, Option(help="Fit on these rows alone.", metavar="COLUMN=VALUE")
    ] = None,
    transform: Annotated[
        list[str] | None,
        _names("--transform", "yeo-johnson (the default), box-cox, log or none.", "[NAME=]HOW"),
    ] = None,
    no_scale: Annotated[bool, Option("--no-scale", help="Do not centre and scale.")] = False,
    threshold: Annotated[
        float | None, Option(help="Drop one of two predictors with |r| above this. [default: 0.9]")
    ] = None,
    save: Annotated[Path | None, Option(help="Keep what was fitted.", metavar="FILE.json")] = None,
    apply: Annotated[
        Path | None, Option(help="Apply what was saved, and fit nothing.", metavar="FILE.json")
    ] = None,
    output: Annotated[
        Path | None,
        Option(help="Write the prepared rows: .csv, .xlsx or .parquet.", metavar="FILE"),
    ] = None,
    report: Report = None,
    form: Form = Format.table,
) -> None:
    """Profile, impute, scale, transform and filter predictors.

    Example: oncochart prepare --from study.csv --train split=train --output prepared.csv
    """
    methods = [one if "=" in one else f"*={one}" for one in transform or ()]
    profile = _on("prepare", warehouse, cohort, file)(
        x=x or (),
        keep=keep or (),
        train=assignments([train], "--train")[0] if train else None,
        transform={name: how.lower() for name, how in assignments(methods, "--transform")},
        scale=False if no_scale else None,
        threshold=threshold,
        save=save,
        apply=apply,
        output=output,
        report=report,
        **dialect,
    ).profile
    show(profile.drop(HIDDEN_IN_PROFILE) if form is Format.table else profile, form)
    if not (output or save or report):
        note("Nothing was written. --output writes the prepared rows, and --save what was fitted.")


def _on(name: str, warehouse: "oncochart.Warehouse", cohort: str | None, file: Path | None) -> Any:
    """The API's function of this name, on the file or else on the warehouse."""
    if file and cohort:
        raise InputError("Give either --from or --cohort.")
    if file:
        return partial(getattr(oncochart, name), file)
    return partial(getattr(warehouse, name), cohort=cohort)


def _censored(text: str) -> tuple[str, tuple[str, str | None] | None]:
    if "=" not in text:
        raise InputError(
            "Give --censored as TIME=EVENT, or as TIME= for a time that is not censored."
        )
    time, event, *value = (part.strip() for part in text.split("=", 2))
    return time, (event, value[0] if value else None) if event else None
