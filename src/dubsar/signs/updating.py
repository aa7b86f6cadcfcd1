"""What a run hands on when its folder is clustered into again."""

from dataclasses import replace

import pandas as pd

from dubsar.core.errors import InputError
from dubsar.signs.crops import Crops
from dubsar.signs.decisions.following import carry_over
from dubsar.signs.decisions.ledger import Ledger
from dubsar.signs.decisions.state import State
from dubsar.signs.run import OURS, SignRun


def check_same_corpus(earlier: State, token_ids: pd.Series, crops: Crops) -> None:
    """A run that is mostly of other tokens is not ours to replace."""
    run = earlier.ledger.base
    tokens = run.tokens.token_id.iloc[run.rows]
    if tokens.isin(token_ids).mean() < 0.5 or set(run.shapes.crops.pngs).isdisjoint(crops.pngs):
        raise InputError(
            f"Most of the tokens of the run in {earlier.folder} are not in this input. "
            "Choose another folder, or pass --force to start afresh."
        )


def _with_notes(run: SignRun, earlier: State) -> pd.DataFrame:
    """Add the labels, and whole columns, that the user typed into the run's tokens.csv."""
    table, ours = run.table.copy(), ("token_id", *OURS)
    notes = earlier.ledger.base.table.set_index("token_id").reindex(run.tokens.token_id)
    for name, cells in notes.fillna("").set_axis(table.index).items():
        typed = (
            name not in earlier.manifest["input_columns"] and name.replace("input_", "") not in ours
        )
        if typed or name == "label":
            given = table.get(name, cells)
            table[name] = given.mask(given == "", cells)
    return table


def inherit(run: SignRun, earlier: State | None) -> tuple[SignRun, int]:
    """A new clustering with the IDs, names, notes and decisions of the earlier one, and the IDs issued."""
    if not earlier:
        return carry_over(run, Ledger(run, 0, 0, {}, {}))
    ledger = earlier.ledger
    return carry_over(
        replace(run, table=_with_notes(run, earlier), names=ledger.names, spare=ledger.base.spare),
        ledger,
    )
