"""Time and peak memory of every command and of its Python call, as a Markdown table.

    python benchmarks/commands.py --data CORPORA [--only signs dates photographs huge]

Each runs on a small input and on one ten times as large, with an empty cache. The baseline for the
large is the small. `fetch cdli` waits on the network, and `signs train-encoder`, `date study` and
`review` have benchmarks of their own. It needs a Unix system.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import made_up
import pandas as pd

CALL = """import time, dubsar
function = dubsar.{0}
start = time.perf_counter()
function({1})
print(time.perf_counter() - start)"""


@dataclass(frozen=True)
class Case:
    """The ``command`` with its inputs and options, and the same as a ``call``. OUT is a new folder."""

    name: str
    command: str
    call: str
    keeps_cache: bool = False


def run(arguments: list[str], folder: Path) -> tuple[float, float, str]:
    """Seconds, peak gigabytes, and what it printed."""
    start, env = time.perf_counter(), os.environ | {"DUBSAR_CACHE": str(folder / "cache")}
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=env, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        if status:
            raise SystemExit(output.read())
        return seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), output.read()


def measure(case: Case, folder: Path) -> tuple[float, float, float]:
    """The command's seconds and gigabytes, and the call's seconds."""
    results = []
    for arguments in (
        ["-m", "dubsar", *case.command.split()],
        ["-c", CALL.format(*case.call[:-1].split("(", 1))] if case.call else None,
    ):
        if arguments:
            for name in ("OUT", "cache")[: 2 - case.keeps_cache]:
                shutil.rmtree(folder / name, ignore_errors=True)
            results.append(run(arguments, folder))
    return *results[0][:2], float(results[1][2].split()[-1]) if case.call else float("nan")


def signs(folder: Path, size: int, _: Path) -> Iterator[Case]:
    table = made_up.script(folder / "pages", 1000 * size)
    made_up.type_and_text(folder, 3000 * size)
    rows = pd.read_csv(table)
    rows[:-20].to_csv(folder / "pages/most.csv", index=False)
    yield Case("signs segment", "signs segment pages -o OUT", "segment_pages('pages', 'OUT')")
    yield Case(
        "signs compose",
        "signs compose text.txt font.otf -o OUT",
        "compose_corpus('text.txt', 'font.otf', 'OUT')",
    )
    yield Case("signs merges", "signs merges pages -o OUT", "find_merges('pages', 'OUT')")
    yield Case(
        "signs cluster",
        "signs cluster pages/most.csv -o OUT",
        "cluster_signs('pages/most.csv', 'OUT')",
    )
    (folder / "OUT").rename(folder / "run")
    yield Case("the same, with 20 tokens added", "signs cluster pages -o run", "", keeps_cache=True)
    yield Case("signs evaluate", "signs evaluate run", "evaluate_signs('run')")
    yield Case("signs sweep", "signs sweep run -o OUT", "sweep_signs('run', 'OUT')")
    yield Case(
        "signs compare", "signs compare run S001 S002", "compare_signs('run', 'S001', 'S002')"
    )
    yield Case(
        "signs assign", "signs assign run pages -o OUT", "assign_signs('run', 'pages', 'OUT')"
    )
    yield Case("signs edit", "signs edit run name S001 a", "edit_signs('run', 'name', 'S001', 'b')")
    yield Case("signs against", "signs against run label", "compare_with_list('run', 'label')")
    yield Case("signs export", "signs export run -o OUT", "export_signs('run', 'OUT')")


def dates(folder: Path, size: int, data: Path) -> Iterator[Case]:
    made_up.archive(folder / "texts", data / "tablets", 1000 * size, 1000 * size)
    yield Case("date predict", "date predict texts -o OUT", "predict_dates('texts', 'OUT')")
    (folder / "OUT").rename(folder / "run")
    yield Case(
        "date edit",
        "date edit run override X000001 OB",
        "edit_dates('run', 'override', 'X000002', 'OB')",
    )
    yield Case("date export", "date export run -o OUT", "export_dates('run', 'OUT')")
    for command, function in (
        ("date train", "train_dating_model"),
        ("date calibrate", "calibrate_dating_model"),
        ("date evaluate", "evaluate_dates"),
        ("date split", "split_texts"),
        ("date audit", "audit_dates"),
        ("tablets unicode", "convert_to_unicode"),
    ):
        yield Case(command, f"{command} texts -o OUT", f"{function}('texts', 'OUT')")


def photographs(folder: Path, size: int, _: Path) -> Iterator[Case]:
    made_up.photographs(folder / "photos", 10 * size)
    yield Case("tablets cutout", "tablets cutout photos -o OUT", "cut_out_faces('photos', 'OUT')")
    yield Case(
        "date group",
        "date group photos -o OUT --pick 3",
        "group_photographs('photos', 'OUT', pick=3)",
    )
    yield Case(
        "date train, photographs", "date train photos -o OUT", "train_dating_model('photos', 'OUT')"
    )
    (folder / "OUT").rename(folder / "model")
    yield Case(
        "date predict, photographs",
        "date predict photos --model model -o OUT",
        "predict_dates('photos', 'OUT', model='model')",
    )
    yield Case("the same again", "date predict photos --model model -o OUT", "", keeps_cache=True)


def huge(folder: Path, size: int, data: Path) -> Iterator[Case]:
    made_up.script(folder / "pages", 10_000 * size)
    yield Case("signs cluster, 10,000 and 100,000 images", "signs cluster pages -o OUT", "")
    print(run(["-m", "dubsar", "signs", "evaluate", "OUT"], folder)[2], file=sys.stderr)
    print(
        f"report.html: {(folder / 'OUT/report.html').stat().st_size / 1e6:.0f} MB", file=sys.stderr
    )
    made_up.archive(folder / "texts", data / "tablets", 13_500 * size, 35_000 * size)
    yield Case("date train, up to 135,000 texts and 350,000 rows", "date train texts -o model", "")
    yield Case("date predict, the same", "date predict texts --model model -o OUT", "")


def main() -> None:
    groups = {group.__name__: group for group in (signs, dates, photographs, huge)}
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = os.environ.get("DUBSAR_CORPORA")
    parser.add_argument("--data", type=Path, default=corpora, required=corpora is None)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    arguments = parser.parse_args()
    print("| command | small, s | its call | large, s | its call | large ÷ small | peak GB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for command in ("--help", "demo -o OUT"):
            seconds, peak, _ = measure(Case("", command, ""), Path(scratch))
            print(
                f"| {command.removesuffix(' -o OUT')} | {seconds:.2f} | | | | | {peak:.1f} |",
                flush=True,
            )
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            folders = Path(small), Path(large)
            cases = (
                groups[name](folder, size, arguments.data.resolve())
                for folder, size in zip(folders, (1, 10), strict=True)
            )
            for pair in zip(*cases, strict=True):
                (short, _, short_call), (long, peak, long_call) = map(measure, pair, folders)
                cells = (
                    f"{value:.1f}".replace("nan", "")
                    for value in (short, short_call, long, long_call, long / short, peak)
                )
                print(f"| {pair[0].name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
