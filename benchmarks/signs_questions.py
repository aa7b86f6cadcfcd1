"""How much of a sign list's error 200 yes-or-no answers remove, as a Markdown table.

    python benchmarks/signs_questions.py --data CORPORA

An oracle sees the six typical tokens that the workbench shows of each group, and says yes if their
commonest labels agree. The labels reach the run in no other way.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score

import dubsar
from dubsar.signs.decisions.questions import Question, Queue, typical
from dubsar.signs.decisions.review import Review
from dubsar.signs.decisions.state import State

ANSWERS = 200


def error(state: State) -> float:
    labels = state.run.table.label.to_numpy()[state.run.rows]
    known = labels != ""
    return 1 - adjusted_mutual_info_score(
        pd.factorize(labels[known])[0], state.run.token_sign[known]
    )


def removed(run: Path, ask: Callable[[State], Question]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        review = Review(shutil.copytree(run, Path(scratch, "run")))
        before = error(review.state())
        for _ in range(ANSWERS):
            question = ask(state := review.state())
            labels = state.run.table.label.iloc[state.run.rows].replace("", None)
            a, b = (
                labels.iloc[typical(state.run, side)].mode()[:1].tolist()
                for side in (question.part, question.rest)
            )
            review.decide(*question.answer(state, a == b != []), overrule=True)
        return 1 - error(review.state()) / before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = os.environ.get("DUBSAR_CORPORA")
    parser.add_argument("--data", type=Path, default=corpora, required=corpora is None)
    parser.add_argument("--only", nargs="+", default=["unas_hieroglyphs", "linear_a_drawings"])
    arguments, queue, rng = parser.parse_args(), Queue(), np.random.default_rng(0)

    def shuffled(state: State) -> Question:
        candidates = queue.candidates(state)
        return queue.pose(state.run, *candidates[rng.integers(len(candidates))])

    def any_two_tokens(state: State) -> Question:
        while len(signs := set(rng.choice(state.run.token_sign, 2).tolist())) < 2:
            pass
        return queue.pose(state.run, 0, tuple(sorted(signs)), None)

    print(
        "| corpus | AMI before | the queue | its questions, shuffled | the signs of two random tokens |"
    )
    print("|---|--:|--:|--:|--:|")
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as run:
            dubsar.cluster_signs(arguments.data / "signs" / name / "tokens.csv", run)
            shares = [
                f"{removed(Path(run), ask):.1%}" for ask in (queue.next, shuffled, any_two_tokens)
            ]
            print(
                f"| {name} | {1 - error(Review(Path(run)).state()):.3f} | {' | '.join(shares)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
