"""A field says where one value comes from: a column, part of a column, or a constant."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    def fields(self) -> Iterator["Field"]:
        """Every field in this section and the sections within it."""
        for name in type(self).model_fields:
            value = getattr(self, name)
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, Field):
                    yield item
                if isinstance(item, Section):
                    yield from item.fields()


class Field(Section):
    column: str | None = None
    constant: str | None = None
    pattern: str | None = None
    upper: bool = False
    map: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _bare_column(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if len(self.origins()) != 1:
            raise ValueError("give either `column` or `constant`")
        if self.pattern is not None:
            _check_pattern(self.pattern)
        return self

    def origins(self) -> list[str]:
        return [origin for origin in (self.column, self.constant) if origin is not None]

    def columns(self) -> list[str]:
        return [self.column] if self.column is not None else []


class DateField(Field):
    """A date, or `days` after the patient's index date or `after` another date in the row."""

    days: str | None = None
    after: str | None = None
    unit: Literal["days", "months", "years"] = "days"

    @model_validator(mode="after")
    def _after_needs_days(self) -> Self:
        if self.after is not None and self.days is None:
            raise ValueError("`after` needs `days`")
        return self

    def origins(self) -> list[str]:
        return super().origins() + ([self.days] if self.days is not None else [])

    def columns(self) -> list[str]:
        return [name for name in (self.column, self.days, self.after) if name is not None]


class ValueField(Field):
    """A value that may be a number. With `split`, a cell lists one for each of several lesions."""

    split: str | None = None


class ListedField(Field):
    """Text that is stored outside the facts, so that only listed values can be let through."""

    values: list[str] = []

    @model_validator(mode="after")
    def _listed(self) -> Self:
        if not self.allowed():
            raise ValueError(
                "text reaches researchers only if it is listed. "
                'Write { column = "...", values = ["...", "..."] }, or give a `map`'
            )
        if any(len(value) > 50 for value in self.allowed()):
            raise ValueError("a value may have at most 50 characters")
        return self

    def allowed(self) -> list[str]:
        return [value for value in (*self.values, *self.map.values(), self.constant) if value]


def _check_pattern(pattern: str) -> None:
    import polars as pl

    try:
        groups = pl.Series([""]).str.extract_groups(pattern).struct.fields
    except pl.exceptions.PolarsError:
        raise ValueError(
            "`pattern` is not a regular expression (look-around is not supported)"
        ) from None
    if len(groups) != 1:
        raise ValueError("`pattern` needs exactly one group in brackets: the part to keep")
