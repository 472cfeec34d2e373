"""Writes drafts as one configuration, with comments for the steward who must check it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from etl.draft.source import Draft

HEAD = """\
# A draft, guessed from the files' headers and first rows. Check every line before loading:
# what is mapped here reaches researchers.
"""
UNDECIDED = """\
# Name the source that holds consent and give it a `consent` part, or write "not required".
# consent = "not required"
"""


def document(drafts: Sequence[Draft]) -> str:
    consent = next((draft.name for draft in drafts if "consent" in draft.source), None)
    lines = [HEAD, f"consent = {_value(consent)}\n" if consent else UNDECIDED]
    variables = {code: variable for draft in drafts for code, variable in draft.variables.items()}
    if variables:
        lines += [
            "[variables]",
            *(f"{_key(code)} = {_value(one)}" for code, one in variables.items()),
            "",
        ]
    for draft in drafts:
        lines.append(f"[sources.{_key(draft.name)}]")
        for key, setting in draft.source.items():
            if key != "facts":
                lines.append(f"{key} = {_value(setting)}")
            elif setting:
                lines += ["facts = [", *(f"    {_value(fact)}," for fact in setting), "]"]
        lines += [
            f"# Left out: {_value(column)}, as {why}." for column, why in draft.left_out.items()
        ]
        lines.append("")
    return "\n".join(lines)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    # JSON's strings, numbers and lists of them are TOML's too, but for this one character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
