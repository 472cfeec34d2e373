"""What makes patients alike, and the names under which such settings are kept.

HOME/case-bases/NAME.json    holds no patient's data, and so outlasts the indexes
"""

import json
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from warehouse.errors import InputError, OncochartError, suggestion
from warehouse.home import private_folder
from warehouse.session import Session
from warehouse.tables.columns import Wanted, resolve

FOLDER = "case-bases"
FORMAT = 1
NAME = re.compile(r"\w[\w -]{0,59}")


class Choice(NamedTuple):
    """All that an index depends on. With no variables, it has the default ones."""

    variables: tuple[Wanted, ...] = ()
    label: Wanted | None = None
    as_of: str | None = None
    ontology: str | None = None

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Choice":
        choice = cls(**stored)
        return choice._replace(
            variables=tuple(Wanted(*one) for one in choice.variables),
            label=Wanted(*choice.label) if choice.label else None,
        )


@dataclass(frozen=True)
class Likeness:
    """A choice, and the settings that need no index of their own."""

    choice: Choice = field(default_factory=Choice)
    weights: Mapping[str, float] = field(default_factory=dict)
    semantic: str = "cosine"
    lam: float = 0.5

    def amended(
        self,
        session: Session,
        variables: Sequence[str] = (),
        label: str | None = None,
        weights: Mapping[str, float] | None = None,
        lam: float | None = None,
        semantic: str | None = None,
        as_of: str | None = None,
        ontology: str | None = None,
    ) -> "Likeness":
        """With what a user has asked for in place of its own settings."""
        from warehouse.tables.diagnoses import find_ontology

        choice = Choice(
            tuple(dict.fromkeys(resolve(session, variables))) or self.choice.variables,
            resolve(session, [label])[0] if label else self.choice.label,
            as_of or self.choice.as_of,
            find_ontology(session, ontology) if ontology else self.choice.ontology,
        )
        if choice.label and choice.label.code in (one.code for one in choice.variables):
            raise InputError(f"{choice.label.code} is the label, and so cannot be compared too.")
        weighted = {resolve(session, [name])[0].title: w for name, w in (weights or {}).items()}
        return Likeness(
            choice,
            {**(self.weights if not variables else {}), **weighted},
            (semantic or self.semantic).lower(),
            self.lam if lam is None else lam,
        )


def listing(home: Path) -> dict[str, Likeness]:
    return {file.stem: _read(file) for file in sorted((home / FOLDER).glob("*.json"))}


def named(home: Path, name: str | None) -> Likeness:
    """With no name, the defaults."""
    if name is None:
        return Likeness()
    kept = listing(home)
    if name not in kept:
        raise InputError(f"No case base is called '{name}'.{suggestion(name, kept)}")
    return kept[name]


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise InputError("A case base's name is up to 60 letters, digits, spaces and hyphens.")


def keep(home: Path, name: str, likeness: Likeness) -> None:
    folder = private_folder(home, FOLDER)
    stored = vars(likeness) | {"choice": likeness.choice._asdict(), "format": FORMAT}
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
        json.dump(stored, file, indent=1)
    Path(file.name).replace(folder / f"{name}.json")


def forget(home: Path, name: str) -> Likeness:
    forgotten = named(home, name)
    (home / FOLDER / f"{name}.json").unlink()
    return forgotten


def _read(file: Path) -> Likeness:
    try:
        stored = json.loads(file.read_bytes())
        if stored.pop("format") > FORMAT:
            raise OncochartError(f"{file} was written by a newer oncochart.")
        return Likeness(**stored | {"choice": Choice.of(stored["choice"])})
    except (ValueError, KeyError, TypeError, AttributeError):
        raise OncochartError(
            f"{file} is damaged. Delete it, and build that case base again."
        ) from None
