"""The resources of a file: bulk NDJSON, a bundle, or one resource."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from etl.messages.rows import Unreadable

LONGEST_LINE, LONGEST_FILE = 16 << 20, 256 << 20
DEEPEST = 4
MISSHAPEN = (AttributeError, KeyError, IndexError, TypeError, ValueError)
DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error)
# How half of a UTF-16 pair may start. JSON allows one alone, and UTF-8 does not.
SURROGATES = (b"\\ud", b"\\uD", b"\xed")
FULL_URL = re.compile(rb'"fullUrl"\s*:\s*"(https?://[^"]*)/[A-Za-z]+/[^"/]*"')
PATIENT_URL = re.compile(rb'"reference"\s*:\s*"([^"]*)Patient/')

Resource = dict[str, Any]


class Entry(NamedTuple):
    """`line` counts the lines of NDJSON, and the resources of any other file."""

    line: int
    resource: Resource | Unreadable
    # The resources of its bundle, by the references that mean them.
    beside: dict[str, Resource]


def entries(
    file: IO[bytes], is_lines: bool, only: re.Pattern[bytes] | None = None
) -> Iterator[Entry]:
    """With `only`, text that does not match it is not parsed."""
    if not (is_lines or _has_lines(file)):
        data = file.read(LONGEST_FILE + 1)
        found = _parsed(data, LONGEST_FILE) if not only or only.search(data) else ()
        yield from (Entry(number, *one) for number, one in enumerate(found, 1))
        return
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), b""), 1):
        if line.strip() and (not only or only.search(line)):
            own = list(_parsed(line, LONGEST_LINE)) or [
                (Unreadable("it is not a FHIR resource"), {})
            ]
            yield from (Entry(number, *one) for one in own)
        while len(line) > LONGEST_LINE and not line.endswith(b"\n"):
            line = file.readline(LONGEST_LINE + 1)


def servers(files: Iterable[IO[bytes]]) -> tuple[set[str], bool]:
    """Those that the files seem to be from, and whether bundles' URLs say so. If none do, it is
    the one server that all references to patients name."""
    declared, referred = set[bytes](), set[bytes]()
    for file in files:
        with suppress(*DAMAGED):
            while line := file.readline(LONGEST_LINE).replace(b"\\/", b"/"):
                declared.update(FULL_URL.findall(line))
                referred.update(PATIENT_URL.findall(line))
    own = declared or (referred if len(referred) == 1 else ())
    return {base.decode(errors="replace").rstrip("/") for base in own}, bool(declared)


def _has_lines(file: IO[bytes]) -> bool:
    """NDJSON is often named .json."""
    first, after = file.readline(LONGEST_LINE).strip(), file.read(64).lstrip()
    file.seek(0)
    return first.endswith(b"}") and after.startswith(b"{")


def _parsed(
    data: bytes, longest: int
) -> Iterator[tuple[Resource | Unreadable, dict[str, Resource]]]:
    if len(data) > longest:
        yield Unreadable(f"it is longer than the limit of {longest >> 20} MB"), {}
        return
    try:
        # Decimals stay as they were written.
        value = json.loads(data, parse_float=str)
        if any(map(data.__contains__, SURROGATES)):
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        yield Unreadable("it is not JSON"), {}
    else:
        yield from _within(value, {}, 0)


def _within(
    value: Any, beside: dict[str, Resource], depth: int
) -> Iterator[tuple[Resource | Unreadable, dict[str, Resource]]]:
    """Tools wrap bundles in lists and objects of their own, which are looked through."""
    if isinstance(value, dict) and isinstance(kind := value.get("resourceType"), str):
        if kind == "Bundle":
            yield from _of_bundle(value, depth)
        else:
            yield value, beside
    elif isinstance(value, dict | list) and depth < DEEPEST:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item, beside, depth + 1)


def _of_bundle(
    bundle: Resource, depth: int
) -> Iterator[tuple[Resource | Unreadable, dict[str, Resource]]]:
    listed = bundle.get("entry") or []
    if (
        not isinstance(listed, list)
        or not all(isinstance(entry, dict) for entry in listed)
        or depth > DEEPEST
    ):
        yield Unreadable("a bundle's entries are not as FHIR defines them"), {}
        return
    beside: dict[str, Resource] = {}
    for entry in listed:
        if isinstance(resource := entry.get("resource"), dict) and (url := entry.get("fullUrl")):
            resource.setdefault("id", str(url).rpartition("/")[2].removeprefix("urn:uuid:"))
            beside[str(url)] = beside[relative(str(url))] = resource
    for entry in listed:
        if isinstance(resource := entry.get("resource"), dict):
            beside[f"{resource.get('resourceType')}/{resource.get('id')}"] = resource
    for entry in listed:
        request, resource = entry.get("request"), entry.get("resource")
        if isinstance(request, dict) and request.get("method") == "DELETE":
            kind, _, name = relative(str(request.get("url"))).partition("/")
            yield (
                {
                    "resourceType": kind,
                    "id": name,
                    "status": "entered-in-error",
                    "meta": bundle.get("meta", {}),
                },
                {},
            )
        elif isinstance(resource, dict) and isinstance(resource.get("resourceType"), str):
            yield from _within(resource, beside, depth + 1)
        else:
            yield Unreadable("an entry has no resource with a resourceType"), {}


def relative(reference: str) -> str:
    """Type/id, without the server or the version."""
    return "/".join(reference.partition("/_history/")[0].split("/")[-2:])
