"""Small helpers for text that people will read."""

# Text that a spreadsheet would run.
FORMULA = r"(?s)^[=+\-@\t\r]."


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
