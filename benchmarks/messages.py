"""Loading HL7 v2 messages, beside the parsing library alone.

    python -m benchmarks.messages [COUNT...]

Of every four messages, one admits, one discharges, and two bring eight results each. A patient has
about ten. Both are timed as whole processes; the load ends with an indexed star.
"""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import empty_warehouse, timed_process

PARSE = """
import hl7, pathlib, sys
for file in pathlib.Path(sys.argv[1]).iterdir():
    for text in file.read_bytes().decode().split("\\r\\n"):
        hl7.parse(text)
"""
A_FILE = 5_000


def message(number: int, patients: int, rng: random.Random) -> str:
    patient, day = (
        number // 4 % patients,
        f"2021{1 + number // 4 % 12:02}{1 + number // 48 % 28:02}",
    )
    kind = ("ADT^A01", "ORU^R01", "ORU^R01", "ADT^A03")[number % 4]
    segments = [
        f"MSH|^~\\&|HIS|GH|DW|GH|{day}1{number % 4}00+0100||{kind}|{number}|P|2.5.1",
        f"PID|1||{patient:08}^^^GH&1.2.3&ISO^MR||Family{patient}^Given^M||19{30 + patient % 60}0214|"
        f"{'FM'[patient % 2]}||2106-3^White^CDCREC|{patient} Invented Road^^Town^ST^00000||^PRN^PH^^^555^0100",
        f"PV1|1|I|ONC^12^B^GH||||77^Doctor^An|||ONC{'|' * 9}V{number // 4}{'|' * 25}{day}1000"
        + (f"|{day}1300" if kind == "ADT^A03" else ""),
    ]
    if kind.startswith("ADT"):
        segments.insert(1, f"EVN|{kind[4:]}|{day}1{number % 4}00+0100")
        segments += [f"DG1|{n}||C{rng.randrange(15, 27)}.{n}^Neoplasm^I10|||F" for n in (1, 2)]
        segments += [f"NK1|1|Family{patient}^Other|SPO^Spouse^HL70063", "IN1|1|P1^Plan|99|Insurer"]
    else:
        segments.append(f"OBR|1|P{number}|F{number}|24317-0^Panel^LN|||{day}1030{'|' * 18}F")
        segments += [
            f"OBX|{n}|NM|{code}-0^Test {code}^LN||{rng.uniform(1, 200):.1f}|g/L^^UCUM|10-150|N|||F|||{day}1030"
            for n, code in enumerate(rng.sample(range(1000, 1300), 8), 1)
        ]
    return "\r".join(segments)


def main(counts: list[int]) -> None:
    print("| messages | the library alone, s | the load, s | ratio | ms a message | MB |")
    for count in counts:
        with tempfile.TemporaryDirectory() as folder, empty_warehouse() as (home, _):
            rng = random.Random(0)
            for start in range(0, count, A_FILE):
                texts = (
                    message(n, count // 10, rng) for n in range(start, min(start + A_FILE, count))
                )
                Path(folder, f"{start}.hl7").write_bytes("\r\n".join(texts).encode())
            alone = timed_process([sys.executable, "-c", PARSE, folder]).seconds
            command = ["load", folder, "--as", "hl7", "--no-consent-required", "--home", home]
            load = timed_process([sys.executable, "-m", "oncochart", *command])
        print(
            f"| {count:,} | {alone:.1f} | {load.seconds:.1f} | {load.seconds / alone:.2f} | "
            f"{1e3 * load.seconds / count:.2f} | {load.megabytes:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [10_000, 30_000, 100_000])
