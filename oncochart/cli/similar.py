"""Similar patients, the case bases that are kept for them, and their validation."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import oncochart
from oncochart.cli.options import (
    Form,
    Save,
    Scheduler,
    assignments,
    expanding,
    with_dialect,
    with_warehouse,
)
from oncochart.cli.output import Format, note, progress, show, show_json
from oncochart.values import description_of
from warehouse.errors import InputError
from warehouse.wording import counted

Name = Annotated[str, Argument(help="The case base's name.")]
Kept = Annotated[str | None, Option(help="Start from a case base's settings.", metavar="NAME")]
Lambda = Annotated[
    float | None,
    Option(
        "--lambda", min=0, max=1, help="The weight of diagnoses against variables. [default: 0.5]"
    ),
]


def _settings(variable: list[str] | None, weight: list[str] | None, **rest: Any) -> dict[str, Any]:
    try:
        weights = {name: float(number) for name, number in assignments(weight, "--weight")}
    except ValueError:
        raise InputError("Give --weight as NAME=NUMBER, such as Stage=2.") from None
    return {"variables": variable or (), "weights": weights, **rest}


with_settings = expanding(
    "settings",
    {
        "variable": Annotated[
            list[str] | None,
            Option(help='Compare only these, such as ER or "max PSA". Repeatable.'),
        ],
        "weight": Annotated[
            list[str] | None, Option(help="A variable's weight. Repeatable.", metavar="NAME=NUMBER")
        ],
        "label": Annotated[str | None, Option(help="A category for IVDM to learn likeness from.")],
        "semantic": Annotated[str | None, Option(help="cosine (the default), path or lin.")],
        "ontology": Annotated[
            str | None, Option(help="Relate diagnoses by this ontology alone.", metavar="NAME")
        ],
        "as_of": Annotated[
            str | None,
            Option(help='Use facts up to this, such as surgery, "30 days after index" or ever.'),
        ],
    },
    _settings,
)


@with_warehouse
@with_dialect
@with_settings
def similar(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    settings: dict[str, Any],
    patient_num: Annotated[list[int] | None, Argument(help="The patients to start from.")] = None,
    cohort: Annotated[
        str | None, Option(help="Widen this saved cohort or expression.", metavar="NAME")
    ] = None,
    described: Annotated[
        list[str] | None,
        Option(
            "--with", help='Describe a new patient: age=54, Stage=II, C50.4, "no E11". Repeatable.'
        ),
    ] = None,
    like: Annotated[
        Path | None, Option(help="A table or JSON file of new patients.", metavar="FILE")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="How many patients to list.")] = 10,
    everyone: Annotated[bool, Option("--all", help="Rank every candidate.")] = False,
    lam: Lambda = None,
    among: Annotated[
        str | None, Option(help="List only members of this saved cohort or expression.")
    ] = None,
    case_base: Kept = None,
    brief: Annotated[bool, Option("--brief", help="Leave out the explanations.")] = False,
    save: Save = None,
    scheduler: Scheduler = None,
    form: Form = Format.table,
) -> None:
    """List the patients most like a patient, a cohort or a description, and say why.

    Example: oncochart similar 123456789 -k 5 --lambda 0.3
    """
    from oncochart.cli.hits import show_hits
    from oncochart.workers import cluster_or, threads

    if described and like:
        raise InputError("Give either --with or --like.")
    with cluster_or(threads, scheduler) as executor:
        found = warehouse.similar(
            patient_num[0] if patient_num and len(patient_num) == 1 else patient_num or None,
            cohort=cohort,
            like=description_of(described) if described else like,
            k=None if everyone else k,
            lam=lam,
            among=among,
            case_base=case_base,
            save=save,
            dialect=dialect,
            executor=executor,
            **settings,
        )
    for line in (found.method(), *found.notes):
        note(line)
    show_hits(found, form, not brief)
    if save is not None:
        size = found.table["patient_num"].n_unique()
        note(f"Saved {counted(size, 'patient')} as the cohort '{save}'.")


@with_warehouse
@with_dialect
@with_settings
def validate(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    settings: dict[str, Any],
    cohort: Annotated[
        str | None, Option(help="Only this saved cohort or expression.", metavar="NAME")
    ] = None,
    file: Annotated[
        Path | None, Option("--from", help="A table to use instead of the warehouse.")
    ] = None,
    concepts: Annotated[str | None, Option(help="The table's column of codes.")] = None,
    negated: Annotated[str | None, Option(help="Its column of codes that are ruled out.")] = None,
    group: Annotated[
        str | None, Option(help="Hold out together the patients who share this.")
    ] = None,
    folds: Annotated[int | None, Option(help="Cross-validate in so many. [default: 10]")] = None,
    cases: Annotated[int | None, Option(help="Instead, draw a case base of so many,")] = None,
    held_out: Annotated[int | None, Option(help="and so many patients to test it on.")] = None,
    repeats: Annotated[int | None, Option(help="Do it all so many times.")] = None,
    k: Annotated[list[int] | None, Option("-k", help="A k to try. Repeatable.")] = None,
    lam: Annotated[list[float] | None, Option("--lambda", help="A λ to try. Repeatable.")] = None,
    case_base: Kept = None,
    seed: Annotated[int | None, Option(help="Seeds the draws. [default: 0]")] = None,
    form: Form = Format.table,
) -> None:
    """Test how well neighbours predict a label on held-out patients, and choose λ and k.

    Example: oncochart validate --label "Breast subtype" --cases 300 --held-out 60 --repeats 20
    """
    from oncochart.cli.hits import show_validation

    if file and (cohort or case_base or settings["as_of"] or not settings["label"]):
        raise InputError("--from needs --label, and takes no --cohort, --case-base or --as-of.")
    if not file and (concepts or negated):
        raise InputError("--concepts and --negated go with --from.")
    with progress() as report:
        settings |= {"folds": folds, "cases": cases, "held_out": held_out, "repeats": repeats}
        settings |= {"k": k or None, "lam": lam or None, "seed": seed, "groups": group}
        settings["progress"] = lambda done, total: report("Validating", done, total)
        if file:
            settings |= {"concepts": concepts, "negated": negated, "dialect": dialect}
            del settings["as_of"]
            result = oncochart.validate(file, hierarchy=settings.pop("ontology"), **settings)
        else:
            result = warehouse.validate(cohort=cohort, case_base=case_base, **settings)
    if form is Format.json:
        tables = {"confusion": result.confusion.to_dicts(), "grid": result.grid.to_dicts()}
        show_json(vars(result) | tables)
    elif form is Format.csv:
        show(result.grid, form)
    else:
        show_validation(result)
    for warning in result.warnings:
        note(f"Warning: {warning}")


@with_warehouse
@with_settings
def build(
    warehouse: "oncochart.Warehouse", settings: dict[str, Any], name: Name, lam: Lambda = None
) -> None:
    """Keep settings under a name, and build their index. The nightly run keeps it fresh.

    Example: oncochart casebase build breast --label "Breast subtype" --lambda 0.2
    """
    patients = warehouse.build_case_base(name, lam=lam, **settings)
    note(f"The case base '{name}' has {counted(patients, 'patient')}.")


@with_warehouse
def list_(warehouse: "oncochart.Warehouse", form: Form = Format.table) -> None:
    """List the named case bases."""
    show(warehouse.case_bases(), form)


@with_warehouse
def delete(warehouse: "oncochart.Warehouse", name: Name) -> None:
    """Forget a named case base, and delete its index."""
    warehouse.delete_case_base(name)
    note(f"Deleted '{name}'.")
