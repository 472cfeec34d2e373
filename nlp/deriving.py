"""Stage one report: gather its facts, and look them up in its site's table."""

import math

from nlp.report import Answer, Finding
from nlp.sheet import Sheet
from nlp.staging import Facts, Interval, Table


class Staging:
    """Adds derived answers for pT, pN and stage to a sheet."""

    def __init__(self, sheet: Sheet, table: Table, edition: int, age: float | None) -> None:
        self._sheet, self._table, self._edition = sheet, table, edition
        self._numbers: dict[str, Interval] = {} if age is None else {"age": (age, age)}
        self._evidence: dict[str, Answer | Finding] = {}
        self._assumed: dict[str, str] = {}
        for finding in sheet.found("extent"):
            if finding.assertion != "uncertain" and not finding.ignored:
                denied = "no_" if finding.assertion == "negated" else ""
                self._evidence.setdefault(f"{denied}{finding.value}", finding)
        if lvi := sheet.answers.get("lvi"):
            self._evidence["lvi" if lvi.value == "present" else "no_lvi"] = lvi
        self._features = set(self._evidence)
        names = {
            "size": "size_mm",
            "nodes": "nodes_positive",
            "grade": "grade",
            "grade_group": "grade_group",
        }
        for name, kind in names.items():
            if answer := sheet.answers.get(kind):
                self._know(name, float(answer.value), answer)
        if answer := sheet.answers.get("gleason"):
            self._know("gleason", sum(map(int, str(answer.value).split("+"))), answer)
        if sheet.is_bilateral:
            self._span_both_sizes()
        elif "size" not in self._numbers:
            self._fall_back_on_size()
        involved = [f for f in sheet.found("nodes") if f.value == "positive" and not f.ignored]
        if "nodes" not in self._numbers and involved:
            self._numbers["nodes"], self._evidence["nodes"] = (1, math.inf), involved[0]

    def _know(self, name: str, number: float, evidence: Answer | Finding) -> None:
        self._numbers[name], self._evidence[name] = (number, number), evidence

    def _span_both_sizes(self) -> None:
        """Tumours of both breasts give only the category that they share."""
        rivals = self._sheet.conflicts.get("size_mm", ())
        if sizes := [size for size in self._sheet.found("size_mm") if size.value in rivals]:
            values = [float(size.value) for size in sizes]
            self._numbers["size"], self._evidence["size"] = (min(values), max(values)), sizes[0]

    def _fall_back_on_size(self) -> None:
        sizes, rivals = self._sheet.found("size_mm"), self._sheet.conflicts.get("size_mm")
        if rivals:
            sizes = [size for size in sizes if size.value in rivals]
            self._assumed["size"] = "the largest of several sizes"
        else:
            sizes = [s for s in sizes if s.ignored == "mass" and s.assertion == "asserted"]
            self._assumed["size"] = "the largest mass is the tumour"
        if sizes:
            largest = max(sizes, key=lambda size: float(size.value))
            self._know("size", float(largest.value), largest)

    def _is_open(self, kind: str) -> bool:
        """Whether the report says nothing of it. A stated X or a range is something said."""
        return kind not in self._sheet.conflicts and not any(
            finding.ignored in (None, "range") and finding.assertion != "negated"
            for finding in self._sheet.found(kind)
        )

    def _category(self, axis: str) -> Answer | None:
        found = self._table.look_up(axis, self._edition, Facts(self._numbers, self._features))
        if found is None:
            return None
        value, rows = found
        used = [name for row in rows for name in row.names if name in self._evidence]
        if not used:
            return None
        assumed = [self._assumed[name] for name in dict.fromkeys(used) if name in self._assumed]
        assumed += dict.fromkeys(row.assuming for row in rows if row.assuming)
        if axis == "T" and not value.startswith("T4"):
            assumed.append("no spread beyond what is stated")
        evidence = self._evidence[used[0]]
        return Answer(value, evidence.start, evidence.end, True, self._edition, tuple(assumed))

    def derive_categories(self, axes: str) -> None:
        sheet = self._sheet
        for axis in axes:
            # A checklist's definitions would be taken for findings.
            has_form = any(finding.ignored == "option" for finding in sheet.found(f"p{axis}"))
            if axis == "T" and (
                has_form or str(sheet.value("histology"))[-2:] in ("/0", "/1", "/2")
            ):
                continue
            if self._is_open(f"p{axis}") and (answer := self._category(axis)):
                sheet.answers[f"p{axis}"] = answer
            elif f"p{axis}" in sheet.conflicts:
                self._choose_among_parts(axis)

    def _choose_among_parts(self, axis: str) -> None:
        """Where each focus or each node was staged, the case has the highest category.

        That is accepted only if the report's measurements give the same, and on one side.
        """
        sheet, kind = self._sheet, f"p{axis}"
        highest = max(map(str, sheet.conflicts[kind]))
        worked_out = self._category(axis)
        if (
            worked_out
            and "side" not in sheet.conflicts
            and str(worked_out.value)[:2] == highest[:2]
        ):
            stated = next(finding for finding in sheet.found(kind) if finding.value == highest)
            assumed = ("the highest of several stated categories",)
            sheet.answers[kind] = Answer(
                highest, stated.start, stated.end, True, self._edition, assumed
            )
            del sheet.conflicts[kind]

    def derive_group(self) -> None:
        sheet = self._sheet
        stated = [f for f in sheet.found("stage") if not f.ignored and f.assertion == "asserted"]
        if stated or not sheet.conflicts.keys().isdisjoint(("pT", "pN", "pM")):
            return
        t, n = sheet.answers.get("pT"), sheet.answers.get("pN")
        m = sheet.answers.get("pM") or sheet.answers.get("cM")
        basis = m if m and str(m.value).startswith("M1") else t
        if basis is None:
            return
        assumed = [item for answer in (t, n) if answer for item in answer.assumed]
        categories = [self._refined(axis, a) for axis, a in (("T", t), ("N", n), ("M", m)) if a]
        if n is None and basis is t:
            if self._numbers.get("nodes", (0, 0))[0]:
                categories.append("N+")
            elif self._table.unsampled_nodes_are_n0:
                categories.append("N0")
                assumed.append("N0")
            else:
                categories.append("N")
        if m is None:
            categories.append("M0")
            assumed.append("M0")
        facts = Facts(self._numbers, self._features, tuple(categories))
        if found := self._table.look_up("stage", self._edition, facts):
            assumed += [row.assuming for row in found[1] if row.assuming]
            sheet.answers["stage"] = Answer(
                found[0], basis.start, basis.end, True, self._edition, tuple(dict.fromkeys(assumed))
            )

    def _refined(self, axis: str, answer: Answer) -> str:
        """A stated T2 is T2a, for the purpose of grouping, if the size says so."""
        worked_out = None if answer.derived else self._category(axis)
        value = str(answer.value)
        return (
            str(worked_out.value)
            if worked_out and str(worked_out.value).startswith(value)
            else value
        )
