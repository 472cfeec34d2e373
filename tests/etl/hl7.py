"""Invented HL7 v2 messages."""

from itertools import count

_numbers = count(1)


def segment(name, **fields):
    """f3="x" is the third field."""
    given = {int(key[1:]): value for key, value in fields.items()}
    return "|".join([name, *(str(given.get(at, "")) for at in range(1, max(given) + 1))])


def message(kind, sent, *segments, patient="A1^^^GH^MR", charset="", **pid):
    header = f"MSH|^~\\&|HIS|GH|||{sent}||{kind}|{next(_numbers)}|P|2.5.1||||||{charset}"
    person = {"f3": patient, "f5": "Marblewick^Ottoline", "f7": "19600214", "f8": "F"} | pid
    return "\r".join([header, segment("PID", **person), *segments]) + "\r"


def visit(number, start="", end=""):
    return segment("PV1", f2="I", f19=number, f44=start, f45=end)


def diagnosis(code, **more):
    return segment("DG1", f1=1, f3=f"{code}^^I10", **more)


def order(number, status="F", **more):
    return segment("OBR", **{"f3": number, "f4": "P^Panel", "f7": "20210301", "f25": status} | more)


def result(code, value, kind="NM", status="F", **more):
    return segment("OBX", f2=kind, f3=code, f5=value, f11=status, **more)
