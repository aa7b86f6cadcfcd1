"""Options and printing that every command shares."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Files or folders.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")
]
Force = Annotated[bool, typer.Option("--force", help="Overwrite what is in the output folder.")]
Strict = Annotated[bool, typer.Option("--strict", help="Stop if any record has to be skipped.")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the log.")]
Author = Annotated[
    str | None, typer.Option(help="Who decides. By default DUBSAR_AUTHOR, or your login.")
]
Action = Annotated[str, typer.Argument(metavar="ACTION", help="One of the actions above.")]
Arguments = Annotated[
    list[str] | None, typer.Argument(metavar="[ARGUMENT]...", help="What it takes.")
]
Overrule = Annotated[
    bool, typer.Option("--overrule", help="Even if it contradicts an earlier decision.")
]
ExportTo = Annotated[Path | None, typer.Option("--output", "-o", help="By default, RUN/export.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def _use_scheduler(context: typer.Context, address: str | None) -> None:
    if address:
        from dubsar.core.workers import on_scheduler

        context.with_resource(on_scheduler(address))


Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        callback=_use_scheduler,
        help="Send the work on images to this Dask scheduler.",
    ),
]


def group(description: str) -> typer.Typer:
    # Plain help, since loading Rich to draw it would double the wait.
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 100},
    )


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, default=str, allow_nan=False))


def summarise(fields: Mapping[str, object], json: bool) -> None:
    if json:
        print_json(fields)
    else:
        print("\n".join(f"{name.capitalize()}: {value}" for name, value in fields.items()))


def print_log(decisions: Sequence[Mapping[str, Any]], json: bool) -> None:
    if json:
        print_json(decisions)
    for each in () if json else decisions:
        undone = f" (undone by {each['undone_by']})" if each["undone_by"] else ""
        when, why = (
            each["time"][:16].replace("T", " "),
            each["reason"] and f" Reason: {each['reason']}",
        )
        print(f"{each['number']}. {when}, {each['author']}: {each['decision']}{undone}.{why}")


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Plain columns: the first flush left, the rest flush right, fractions to three places."""
    lines = [
        [f"{c:.3f}" if isinstance(c, float) else str(c) for c in row] for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
