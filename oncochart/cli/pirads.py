"""The `pirads` commands."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import oncochart
from oncochart.cli.options import Form, with_dialect, with_warehouse
from oncochart.cli.output import Format, note, progress, show, show_json
from oncochart.values import cell
from oncochart.workers import processes
from warehouse.errors import InputError
from warehouse.wording import counted

if TYPE_CHECKING:
    from nlp.phrases.model import Model
    from nlp.phrases.training import Training

Column = Annotated[str | None, Option(help="The column that holds the findings.")]
Score = Annotated[str | None, Option(help="The column of scores. Or else the text's own are used.")]
Rules = Annotated[Path | None, Option(help="The site's own rule files.", metavar="DIR")]


@with_warehouse
@with_dialect
def train(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    file: Annotated[Path | None, Argument(help="A table. Or else the warehouse's reports.")] = None,
    save: Annotated[
        Path | None, Option("--save", "--model", help="Keep the model.", metavar="FILE.json")
    ] = None,
    report: Annotated[
        Path | None, Option(help="Draw the tree and the phrases.", metavar="FILE.html")
    ] = None,
    column: Column = None,
    score: Score = None,
    patient: Annotated[str | None, Option(help="The column that names the patient.")] = None,
    language: Annotated[
        str | None, Option(help="en or zh. By default, as most reports are.")
    ] = None,
    folds: Annotated[int, Option(min=2, max=100, help="Of the cross-validation.")] = 10,
    min_patients: Annotated[int, Option(min=5, help="A phrase is kept if so many have it.")] = 10,
    shuffle: Annotated[
        bool, Option("--shuffle", help="Mix the scores up, to see what chance gives.")
    ] = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds the folds.")] = 0,
    rules: Rules = None,
    form: Form = Format.table,
) -> None:
    """Learn the score from the findings, and cross-validate.

    Example: oncochart pirads train reports.xlsx --save model.json --report tree.html
    """
    run = partial(oncochart.train_pirads, file) if file else warehouse.steward.train_pirads
    with progress() as told, processes() as executor:
        training = run(
            column=column, score=score, patient=patient, language=language, folds=folds,
            min_patients=min_patients, shuffle=shuffle, seed=seed, rules=rules, save=save,
            report=report, executor=executor, progress=partial(told, "Cross-validating"), **dialect,
        )  # fmt: skip
    if form is Format.json:
        counts = {name: getattr(training, name) for name in ("reports", "groups", "folds")}
        show_json(counts | training.scores | {"separating": list(map(asdict, training.separating))})
    elif form is Format.csv:
        _rows(
            [
                {"model": name} | row
                for name, own in training.scores.items()
                for row in own["classes"]
            ],
            form,
        )
    else:
        _describe(training)
    if not save:
        note("The model was not kept. --save keeps it.")


@with_warehouse
@with_dialect
def predict(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    model: Annotated[Path, Argument(help="What `pirads train --save` wrote.")],
    files: Annotated[
        list[Path] | None,
        Argument(help="Text files, tables or JSON Lines. Or else the warehouse's reports."),
    ] = None,
    disagreements: Annotated[
        bool, Option("--disagreements", help="Only those whose findings imply another score.")
    ] = False,
    column: Column = None,
    score: Score = None,
    id: Annotated[str | None, Option("--id", help="The column that names a report.")] = None,
    rules: Rules = None,
    form: Form = Format.table,
) -> None:
    """Give the score that each report's findings imply, and why.

    Example: oncochart pirads predict model.json reports.csv --disagreements
    """
    run = (
        partial(oncochart.predict_pirads, source=files)
        if files
        else warehouse.steward.predict_pirads
    )
    with processes() as executor:
        rows = run(
            model, column=column, score=score, id=id, rules=rules, executor=executor, **dialect
        )
    if disagreements and not rows["stated"].count():
        raise InputError(
            "No report states a score to disagree with. If a column has them, name it with --score."
        )
    shown = rows.filter("disagrees") if disagreements else rows
    if form is Format.table:  # A whole path is too long for a line.
        shown = shown.with_columns(
            shown["path"].str.replace_all(r'lacks "[^;]*(?:; lacks [^;]*)*', "...")
        )
    show(shown, form)
    note(
        f"Of {counted(rows['disagrees'].count(), 'scored report')}, {rows['disagrees'].sum():,} disagree."
    )
    if unknown := rows["predicted"].null_count():
        note(f"No prediction for {counted(unknown, 'report')} of which the model knows too little.")


def _describe(training: "Training") -> None:
    print(
        f"{training.reports:,} reports in {training.groups:,} groups, {training.folds}-fold cross-validation"
    )
    for name, own in training.scores.items():
        print(
            f"\n{name.capitalize()}: AUC {own['auc']:.3f}, accuracy {own['accuracy']:.3f}, "
            f"calibration error {own['calibration_error']:.3f}"
        )
        heads = [f"as {one}" for one in training.model.classes]
        rounded = (
            {key: round(value, 3) if value == value else None for key, value in row.items()}
            for row in own["classes"]
        )
        _rows(
            [
                row | dict(zip(heads, counts, strict=True))
                for row, counts in zip(rounded, own["confusion"], strict=True)
            ]
        )
    print("\nThe tree, fitted on all reports")
    _draw(training.model, 0, "", "")
    print("\nWhat separates neighbouring classes")
    _rows(
        [
            {key: round(v, 2) if isinstance(v, float) else v for key, v in asdict(one).items()}
            for one in training.separating
        ]
    )


def _draw(model: "Model", at: int, lead: str, indent: str) -> None:
    node = model.tree[at]
    if not node.phrase:
        print(
            f"{lead}{node.score}  ({node.counts[model.classes.index(node.score)]} of {sum(node.counts)})"
        )
        return
    print(f"{lead}{cell(node.question)}?")
    _draw(model, node.yes, f"{indent}|- yes: ", f"{indent}|  ")
    _draw(model, node.no, f"{indent}`- no: ", f"{indent}   ")


def _rows(records: list[dict[str, Any]], form: Format = Format.table) -> None:
    from warehouse.queries import Rows

    show(Rows.of(records, list(records[0]) if records else []), form)
