"""The one reader and writer of tables."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from dubsar.core.errors import InputError
from dubsar.core.text import read_text, refuse_pointer

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

_Rows = Iterator[tuple[int, list[str]]]
_HEADER_WITHIN = 30
# How R and pandas write an empty number. In a column of text these are values: NA is a sign.
_NOT_AVAILABLE = ("na", "n/a", "nan")
_NUMBER = r"[+-]?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?$"
# What a spreadsheet would run. A cell that already has the guard gets a second, so that it reads back.
_FORMULA = re.compile(rf"(?!{_NUMBER})'*[=+\-@\t\r].", re.DOTALL)


class MissingColumnError(InputError):
    """The file is a table, but not of the kind that was asked for."""


def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())


def _delimited(path: Path, text: str, delimiter: str) -> _Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}, line {line}: a quote (") is not closed where its cell ends ({error}).'
        ) from None


def _sheets(path: Path) -> list[_Rows]:
    import openpyxl

    def text(value: object) -> str:
        whole = isinstance(value, float) and value.is_integer()
        return "" if value is None else f"{value:.0f}" if whole else str(value)

    refuse_pointer(path)
    try:
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{path} is not a readable Excel workbook ({error}).") from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()
    return [
        enumerate(([text(value) for value in row] for row in sheet.values), 1)
        for sheet in book.worksheets
    ]


def _name_columns(header: list[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    """Give known columns their own names. The name itself beats a synonym, as earlier ones do later."""
    keys = [_key(cell) for cell in header]
    names = [cell.strip() for cell in header]
    for name, synonyms in columns.items():
        match = next((key for key in map(_key, (name, *synonyms)) if key in keys), None)
        names = [name if key == match else given for key, given in zip(keys, names, strict=True)]
    return names


def _find_header(
    path: Path, columns: Mapping[str, Sequence[str]], required: Collection[str]
) -> tuple[int, list[str], _Rows]:
    """The row that names the most known columns, with the rows after it."""
    if path.suffix.lower() == ".xlsx":
        readings = _sheets(path)
    else:
        text = read_text(path)
        readings = [_delimited(path, text, delimiter) for delimiter in ",;\t|"]
    found, failures = [], []
    for rows in readings:
        try:
            for line, cells in islice(rows, _HEADER_WITHIN):
                names = _name_columns(cells, columns)
                if any(name in names for name in required):
                    found.append((line, names, rows))
                    break
        except InputError as error:  # quotes only make sense under the right delimiter
            failures.append(error)
    if found:
        return max(found, key=lambda header: sum(name in columns for name in header[1]))
    if len(failures) == len(readings):
        raise failures[0]
    wanted = " or ".join(f"`{name}`" for name in required)
    raise MissingColumnError(f"{path} has no {wanted} column. Name one in its header row.")


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Collection[str]
) -> pd.DataFrame:
    """Read CSV, TSV or XLSX. Every cell is text, and the index is the line in the file.

    ``columns`` maps each known column to its synonyms; case, spaces and punctuation do not count.
    Other columns keep their names. The header is the first row with one of the ``required``.
    """
    header_line, names, rows = _find_header(path, columns, required)
    for name in columns:
        if names.count(name) > 1:
            raise InputError(f"{path}, line {header_line}: two columns are both `{name}`.")
    records, width = {}, len(names)
    for line, raw in rows:
        cells = [
            cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell.strip()
            for cell in raw
        ]
        if any(cells[width:]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under {width} headings. "
                "Put quotes around any cell that holds the separator."
            )
        if any(cells):
            records[line] = cells[:width] + [""] * (width - len(cells))
    table = pd.DataFrame(
        list(records.values()), index=list(records), columns=range(width), dtype=object
    )
    # Pasting exports together repeats the header.
    first = next(name for name in required if name in names)
    headings = {_key(name) for name in (first, *columns.get(first, ()))}
    suspects = table[table[names.index(first)].str.casefold().str.replace("_", "").isin(headings)]
    table = table.drop(
        [line for line in suspects.index if _name_columns(records[line], columns) == names]
    )
    table.columns = [
        name if name and name not in names[:i] else f"{name or 'column'}_{i + 1}"
        for i, name in enumerate(names)
    ]
    return table.loc[:, [bool(name) or table.iloc[:, i].any() for i, name in enumerate(names)]]


def parse_numbers(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    """A column as floats, NaN where empty. Either decimal mark is read."""
    cells = table[column].mask(table[column].str.casefold().isin(_NOT_AVAILABLE), "")
    values = pd.to_numeric(cells.str.replace(",", ".").str.replace("−", "-"), errors="coerce")
    wrong = ((cells != "") & ~(values.abs() < float("inf"))) | cells.str.fullmatch(
        r"[1-9]\d{0,2},\d{3}"
    )
    if wrong.any():
        line = wrong.idxmax()
        raise InputError(
            f"{path}, line {line}: `{column}` is “{cells[line]}”. "
            "Write a plain number, with no unit or thousands separator."
        )
    return values.astype(float)


def parse_flags(table: pd.DataFrame, column: str, path: Path) -> pd.Series:
    """A yes-or-no column as booleans. An empty cell is no."""
    cells = table[column].str.casefold().str.replace(r"[.,]0+$", "", regex=True)
    yes = cells.isin(
        ["1", "true", "yes", "y", "x", "wahr", "vrai", "vero", "verdadero", "ja", "oui"]
    )
    wrong = ~yes & ~cells.isin(
        [
            *_NOT_AVAILABLE,
            "",
            "0",
            "false",
            "no",
            "n",
            "-",
            "falsch",
            "faux",
            "falso",
            "nein",
            "non",
        ]
    )
    if wrong.any():
        line = wrong.idxmax()
        raise InputError(
            f"{path}, line {line}: `{column}` is “{table[column][line]}”. Write yes or no."
        )
    return yes


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write CSV that Excel opens as UTF-8, with an apostrophe before text that it would run."""

    def guard(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    safe = table.astype(object).map(guard).rename(columns=guard)
    safe.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def write_xlsx(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """A sheet for each table. Text is stored as text, so Excel neither runs it nor reads 001 as 1."""
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        for name, table in tables.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(
                str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else 0
            )
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, list(table), book.add_format({"bold": True}))
            for number, row in enumerate(table.astype(object).fillna("").to_numpy().tolist(), 1):
                sheet.write_row(number, 0, row)
