"""Small helpers for text that people will read."""

# Text that a spreadsheet would run.
FORMULA = r"(?s)^[=+\-@\t\r]."


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def some(things: list[str], most: int = 5) -> str:
    rest = f" and {len(things) - most:,} more" if len(things) > most else ""
    return ", ".join(things[:most]) + rest
