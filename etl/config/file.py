"""Reads a configuration, and says in the user's terms what is wrong with it."""

import re
import tomllib
import typing
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pydantic

from etl.config import i2b2_etl, messages
from etl.config.fields import Section
from etl.config.source import Defaults, Dialect, Source
from warehouse.errors import InputError, suggestion
from warehouse.ontology.variables import Variable, built_in

NOT_REQUIRED = "not required"
NAME = re.compile(r"\w[\w.-]{0,39}")


class Config(Section):
    name: str
    consent: str
    keep_dates: bool = False
    synthetic: bool = False
    min_patients: int = pydantic.Field(5, ge=2)
    max_loss: float = pydantic.Field(0.1, ge=0, le=1)
    precedence: list[str] = []
    defaults: Defaults = Defaults()
    variables: dict[str, Variable] = {}
    drugs: dict[str, Any] = {}
    sources: dict[str, Source] = pydantic.Field(min_length=1)

    @cached_property
    def all_variables(self) -> dict[str, Variable]:
        return built_in() | self.variables


def read_config(path: Path) -> Config:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    return parse_config({"name": path.stem, **settings}, str(path))


def parse_config(settings: Mapping[str, Any], origin: str) -> Config:
    try:
        config = Config.model_validate(_expand(settings))
    except pydantic.ValidationError as error:
        # A misspelt key also makes a required one missing. The misspelling is the cause.
        found = sorted(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
        mistakes = list(dict.fromkeys(_explain(one) for one in found))
    else:
        mistakes = _cross_check(config)
    if mistakes:
        raise InputError("\n".join(f"{origin}: {mistake}" for mistake in mistakes[:5]))
    return config


def parse_dialect(settings: Mapping[str, Any]) -> Dialect:
    """Reading settings that were given as options. None means not given."""
    try:
        return Dialect(**{key: value for key, value in settings.items() if value is not None})
    except pydantic.ValidationError as error:
        raise InputError(_explain(error.errors()[0], Dialect)) from None


def _expand(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in the defaults, the adjusted built-in variables, and formats that are several sources."""
    expanded = dict(settings)
    defaults, sources, variables = (
        settings.get(key) for key in ("defaults", "sources", "variables")
    )
    if isinstance(sources, dict) and all(isinstance(one, dict) for one in sources.values()):
        shared = defaults if isinstance(defaults, dict) else {}
        shared = {key: value for key, value in shared.items() if key in Defaults.model_fields}
        expanded["sources"] = {}
        for name, source in sources.items():
            whole, kind = shared | source, source.get("format")
            if kind in messages.FORMATS:
                holds_consent = kind == "fhir" and settings.get("consent") == name
                own = messages.sources(name, whole, holds_consent)
                expanded |= {"consent": messages.name_of(name, "consent")} if holds_consent else {}
                if isinstance(order := expanded.get("precedence"), list):
                    expanded["precedence"] = [
                        one for given in order for one in (own if given == name else [given])
                    ]
            else:
                own = i2b2_etl.sources(name, whole) if kind == "i2b2-etl" else {name: whole}
            if own.keys() & (sources.keys() - {name}):
                raise InputError(
                    f"The names that start with '{name}_' are needed for the parts of '{name}'."
                )
            expanded["sources"] |= own
    if isinstance(variables, dict):
        expanded["variables"] = {
            code: built_in()[code].model_dump() | given
            if code in built_in() and isinstance(given, dict)
            else given
            for code, given in variables.items()
        }
    return expanded


def _explain(error: Mapping[str, Any], root: type[Section] = Config) -> str:
    place = error["loc"]
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in place)[1:]
    if error["type"] == "extra_forbidden":
        keys = _keys_at(root, place[:-1])
        hint = suggestion(place[-1], keys) or f" The keys there are: {', '.join(keys)}."
        return f"unknown key `{key}`.{hint}"
    if error["type"] == "missing" and key == "consent":
        return f'`consent` is missing. Name the source that holds it, or write "{NOT_REQUIRED}".'
    if error["type"] == "missing":
        return f"`{key}` is missing."
    if error["type"] in ("model_type", "dict_type"):
        return f"`{key}` should be a table of keys and values."
    return f"`{key}`: {error['msg'].removeprefix('Value error, ')}."


def _keys_at(kind: Any, place: tuple[str | int, ...]) -> list[str]:
    """The keys that the table at this place may have."""
    for step in place:
        if typing.get_origin(kind) in (dict, list):
            kind = typing.get_args(kind)[-1]
        else:
            kind = kind.model_fields[step].annotation
            if type(None) in typing.get_args(kind):
                kind = typing.get_args(kind)[0]
    return list(kind.model_fields)


def _cross_check(config: Config) -> list[str]:
    variables, sources = config.all_variables, config.sources
    mistakes = [
        f"the name '{name}' needs at most 40 letters, digits, '_', '.' or '-'."
        for name in (*sources, *config.variables)
        if not NAME.fullmatch(name)
    ]

    def refer(key: str, name: str, known: Mapping[str, Any], what: str) -> bool:
        if name not in known:
            mistakes.append(f"`{key}`: there is no {what} '{name}'.{suggestion(name, known)}")
        return name in known

    required = config.consent != NOT_REQUIRED
    if required and refer("consent", config.consent, sources, "source"):  # noqa: SIM102
        if not sources[config.consent].consent:
            mistakes.append(f"`sources.{config.consent}` needs a `consent` part.")
    for name in config.precedence:
        refer("precedence", name, sources, "source")
    for code, variable in config.variables.items():
        if variable.parent:
            refer(f"variables.{code}.parent", variable.parent, variables, "variable")
    for name, source in sources.items():
        if source.consent and name != config.consent:
            mistakes.append(
                f"`sources.{name}` has a `consent` part, but `consent` does not name it."
            )
        for code, meant in source.codes.items() if name == source.feed else ():
            refer(f"sources.{name}.codes.{code}", meant, variables, "variable")
        for number, fact in enumerate(source.facts, 1):
            key = f"sources.{name}.facts[{number}]"
            if not fact.variable or not refer(
                f"{key}.variable", fact.variable, variables, "variable"
            ):
                continue
            kind = variables[fact.variable].type
            if kind in ("number", "category") and not fact.value:
                mistakes.append(f"`{key}.value` is missing: {fact.variable} is a {kind}.")
            if kind == "folder":
                mistakes.append(f"`{key}.variable`: {fact.variable} is a folder.")
    return mistakes
