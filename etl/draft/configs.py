"""Configurations for files that have none: to print, or to load at once."""

import glob
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from etl.config.file import NOT_REQUIRED, Config, parse_config
from etl.config.messages import FORMATS
from etl.config.source import Dialect
from etl.draft.document import document
from etl.draft.sheet import Sheet, read_sheet
from etl.draft.source import Draft, draft_source, find_id, slug
from etl.messages.reading import is_of_kind
from etl.reading.header import plain
from warehouse.errors import InputError, suggestion
from warehouse.ontology.variables import built_in
from warehouse.wording import some

PARTS = {"reports", "consent", "visits", "specimens"}


def source_name(path: Path) -> str:
    return slug(path.resolve().name.split(".")[0]).lower()


def draft_files(paths: Sequence[Path], dialect: Dialect, patient: str | None) -> str:
    drafts: list[Draft] = []
    for name, where, sheet in _series(paths, dialect, patient):
        if any(name == draft.name for draft in drafts):
            name = f"{name}_{len(drafts) + 1}"
        draft = draft_source(sheet, name, patient or find_id(sheet))
        draft.source = {"path": where, **draft.source}
        for earlier in drafts:
            _share_variables(earlier, draft)
        drafts.append(draft)
    # Only tables that describe patients make them known, if there are any such.
    if any(draft.source["patients"] and draft.one_row_a_patient for draft in drafts):
        for draft in drafts:
            if not draft.source["patients"] and (
                draft.source["facts"] or draft.source.keys() & PARTS
            ):
                del draft.source["patients"]
    return document(drafts)


def _series(
    paths: Sequence[Path], dialect: Dialect, patient: str | None
) -> Iterator[tuple[str, str | list[str], Sheet]]:
    """Each source's name, its `path` and its longest sheet. Files with one header, whose names
    differ only in their numbers, are one source."""
    series: dict[tuple[str, ...], dict[Path, Sheet]] = {}
    for path in paths:
        if path.is_dir():
            raise InputError(
                f"{path} is a folder. Name the tables in it. For a folder of reports, add a source "
                'with format = "files" to the draft, as the manual shows.'
            )
        sheet = read_sheet(path, dialect, patient, whole=False)
        numbered = re.sub(r"\d(?:[-_.]?\d)*", "*", glob.escape(path.stem))
        pattern = str(Path(glob.escape(str(path.parent)), numbered + path.suffix))
        series.setdefault((pattern, *sheet.columns), {})[path] = sheet
    for (pattern, *_), sheets in series.items():
        named, longest = (
            [glob.escape(str(one)) for one in sheets],
            max(sheets, key=lambda one: len(sheets[one].raw)),
        )
        if len(sheets) == 1:
            yield source_name(longest), named[0], sheets[longest]
        else:
            is_own = not any(fnmatch(str(one), pattern) for one in paths if one not in sheets)
            name = Path(pattern) if Path(pattern).stem != "*" else longest.parent
            yield source_name(name), pattern if is_own else named, sheets[longest]


def table_config(
    path: Path,
    name: str,
    dialect: Dialect,
    settings: dict[str, Any],
    patient: str | None,
    keep: Collection[str],
    lists: Collection[str],
) -> tuple[Config, list[str]]:
    """The configuration that loads a spreadsheet, and notes on what it leaves out."""
    for kind in FORMATS if path.is_file() else ():
        if is_of_kind(path, kind, if_damaged=False):
            raise InputError(f"{path} is not a table. If it is {kind.upper()}, add --as {kind}")
    sheet = read_sheet(path, dialect, patient, lists)
    for old, new in dialect.aliases.items():
        if plain(new) not in map(plain, sheet.columns):
            raise InputError(f"{path} has no column '{old}'.{suggestion(old, sheet.columns)}")
    patient = patient or find_id(sheet)
    draft = draft_source(sheet, name, patient, keep, settings["keep_dates"])
    notes = [f"Left out '{column}': {why}." for column, why in draft.left_out.items()]
    if notes:
        notes.append("To load such a column all the same, name it with --keep.")
    if draft.taken:
        notes.insert(
            0,
            "Took "
            + "; ".join(f"'{column}' as {what}" for column, what in draft.taken.items())
            + ".",
        )
    if own := [code for code in draft.variables if code not in built_in()]:
        notes.append(
            f"Variables of this file's own: {some(own, 40)}. To say that a column is a built-in "
            "one, or to give it a unit, use --rename."
        )
    if not draft.one_row_a_patient:
        notes.append(
            f"Some values of '{patient}' stand in several rows, which are taken as one patient's."
        )
    draft.source.pop("consent", None)
    source = {"path": glob.escape(path.name), **draft.source}
    return _config(name, source, settings | {"variables": draft.variables}), notes


def i2b2_etl_config(folder: Path, name: str, dialect: Dialect, settings: dict[str, Any]) -> Config:
    if not folder.is_dir():
        raise InputError(f"{folder} must be the folder that holds the concept and fact files.")
    return _config(
        name, dialect.model_dump(exclude_defaults=True) | {"format": "i2b2-etl"}, settings
    )


def feed_config(
    path: Path,
    name: str,
    kind: str,
    dialect: Dialect,
    settings: dict[str, Any],
    own: dict[str, Any],
) -> Config:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    files = path.rglob("*") if path.is_dir() else [path]
    if not any(one.is_file() and one.stat().st_size and is_of_kind(one, kind) for one in files):
        wanted = "starts with MSH" if kind == "hl7" else "ends in .ndjson, .jsonl or .json"
        raise InputError(f"{path} holds no {kind.upper()}: no file that is not empty {wanted}.")
    source = {
        "format": kind,
        "path": glob.escape(str(path.resolve())),
        "encoding": dialect.encoding,
        "training": True,  # whoever names a file means all of it
    }
    return _config(name, source | own, settings)


def _config(name: str, source: dict[str, Any], settings: dict[str, Any]) -> Config:
    whole = {"name": f"load {name}", "consent": NOT_REQUIRED, "sources": {name: source}}
    return parse_config(whole | settings, name)


def _share_variables(earlier: Draft, draft: Draft) -> None:
    """Two files' columns of one name are one variable if they are of one type, or else two."""
    for code in earlier.variables.keys() & draft.variables.keys():
        first, second = earlier.variables[code], draft.variables[code]
        if (first.get("type"), first.get("unit")) != (second.get("type"), second.get("unit")):
            renamed = f"{draft.name[:12].upper()}_{code[:27]}"
            draft.variables[renamed] = draft.variables.pop(code)
            for fact in draft.source["facts"]:
                if fact.get("variable") == code:
                    fact["variable"] = renamed
        elif "synonyms" in first:
            second["synonyms"] = list(dict.fromkeys(first["synonyms"] + second["synonyms"]))
        elif "values" in first:
            second["values"] = list(
                {v.casefold(): v for v in second["values"] + first["values"]}.values()
            )
