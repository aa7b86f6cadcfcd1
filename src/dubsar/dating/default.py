"""The default method: the signs on the object, then the catalogue, and an honest status."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from dubsar.core.arrays import Bools, Floats, Ints
from dubsar.cuneiform.periods import Period
from dubsar.dating import calibration
from dubsar.dating.calibration import NEVER, softmax
from dubsar.dating.examples import Examples, Labelled
from dubsar.dating.facts import FactTable, categories
from dubsar.dating.formulae import ruler_evidence
from dubsar.dating.ngrams import strongest_words
from dubsar.dating.novelty import KnownRuns, Novelty
from dubsar.dating.recipe import Recipe
from dubsar.dating.status import TextFindings, decide
from dubsar.dating.text import TextModel
from dubsar.dating.verdicts import UNCERTAIN, UNFAMILIAR, Verdicts, name_evidence

_DECISIVE_WORDS = 5


@dataclass(frozen=True)
class Reader:
    """A text model for one view of a text, with all that was learnt on held-out collections."""

    text: TextModel
    blend: Floats
    sharpness: Floats
    thresholds: Floats

    def read(
        self, inputs: Floats, novelty: Novelty, attested: Bools, offsets: Floats
    ) -> TextFindings:
        rows, logits = np.arange(len(inputs)), np.einsum("tpi,pi->tp", inputs, self.blend)
        familiarity = novelty.score[rows, logits.argmax(axis=1)]
        logits = calibration.sharpen(logits, familiarity, self.sharpness) + offsets
        best = logits.argmax(axis=1)
        # Everything is new to a thin period, so the nearest well-known one judges strangeness.
        judge = np.where(attested | ~attested.any(), logits, -np.inf).argmax(axis=1)
        return TextFindings(
            logits=logits,
            threshold=self.thresholds[best],
            familiarity=novelty.score[rows, best],
            unfamiliar=novelty.unfamiliar[rows, judge],
        )


@dataclass(frozen=True)
class Default:
    """The method of ``docs/dating-method.md``.

    ``mix`` is the prior over periods that the probabilities assume. ``offsets`` shift it, and
    ``allowances`` accept less familiar wording; both are zero until a user calibrates the model.
    """

    EVIDENCE: ClassVar[tuple[str, ...]] = ("text", "rulers", "provenience", "genre", "size")

    periods: tuple[Period, ...]
    attested: Bools
    readers: dict[str, Reader]
    known: KnownRuns
    uses_rulers: bool
    facts: dict[str, FactTable]
    fact_weights: dict[str, float]
    plausible_mass: float
    mix: Floats
    offsets: Floats
    allowances: Floats

    @classmethod
    def fit(
        cls, data: Labelled, evidence: tuple[str, ...], seed: int, recipe: Recipe
    ) -> tuple["Default", list[str]]:
        from dubsar.dating.fitting import fit_default

        fitted = fit_default(data, evidence, seed)
        return fitted.method, fitted.remarks

    def predict(self, examples: Examples) -> Verdicts:
        return self.conclude(examples, self.findings(examples), self.fact_evidence(examples))

    def findings(self, examples: Examples) -> TextFindings:
        """What the signs alone say."""
        rulers = ruler_evidence(examples.mentions, self.periods) * self.uses_rulers
        findings = TextFindings.blank(len(examples), np.log(self.mix) + self.offsets)
        for view, rows in self._views(examples):
            reader = self.readers[view]
            opinions = reader.text.opinions(examples.bag(view).take(rows))
            novelty = self.known.measure(examples.bag("signs").take(rows))
            inputs = calibration.blend_inputs(opinions, novelty.score, rulers[rows], self.attested)
            findings.fill(rows, reader.read(inputs, novelty, self.attested, self.offsets))
        allowance = self.allowances[findings.logits.argmax(axis=1)]
        familiarity = findings.familiarity + allowance
        unfamiliar = findings.unfamiliar & ((allowance == 0) | (familiarity < -2))
        return replace(findings, familiarity=familiarity, unfamiliar=unfamiliar)

    def fact_evidence(self, examples: Examples) -> dict[str, tuple[Floats, Bools]]:
        return {
            fact: table.evidence(categories(fact, examples.artifacts))
            for fact, table in self.facts.items()
        }

    def conclude(
        self, examples: Examples, findings: TextFindings, facts: dict[str, tuple[Floats, Bools]]
    ) -> Verdicts:
        """Add the catalogue's evidence to that of the signs, and give each text its status."""
        legible = examples.signs > 0
        uncopied = np.array([artifact.text is None for artifact in examples.artifacts], bool)
        used = {"signs": legible}
        if self.uses_rulers:
            used["rulers"] = np.array(
                [any(m.ruler or m.period for m in ms) for ms in examples.mentions], bool
            )
        logits = findings.logits.copy()
        for fact, (ratios, known) in facts.items():
            # The weights say what a fact adds to a text. With no text, it is all there is.
            weight = np.where(uncopied, 1.0, self.fact_weights[fact] * legible)
            logits += weight[:, None] * ratios
            used[fact] = known & (weight > 0)
        evidence, probabilities = name_evidence(used, len(examples)), softmax(logits)
        status, reason = decide(
            examples,
            self.periods,
            self.attested,
            findings,
            probabilities,
            evidence != "",
            "genre" in facts,
        )
        plausible = calibration.mass_before(probabilities) < self.plausible_mass
        # A strange text may be of a period that the model lacks. How likely that is depends on the
        # user's collection and cannot be learnt from training, so these shares are conventions.
        probabilities[status == UNFAMILIAR] *= 0.5
        probabilities[(status == UNCERTAIN) & findings.unusual] *= 0.9
        return Verdicts(probabilities, plausible, status, reason, evidence).tidied()

    def datable(self) -> Bools:
        """The periods that a text can be ``dated`` to."""
        return np.asarray(self.readers.get("readings", self.readers["signs"]).thresholds < NEVER)

    def decisive(self, examples: Examples, verdicts: Verdicts) -> list[list[str]]:
        """The words that spoke most for each best guess against the second."""
        ranked = np.argsort(-verdicts.probabilities, axis=1)
        found: list[list[str]] = [[] for _ in range(len(examples))]
        for view, rows in self._views(examples):
            bag = examples.bag(view).take(rows)
            support = self.readers[view].text.support(bag, ranked[rows, 0], ranked[rows, 1])
            words = strongest_words(examples.encoded, bag.places, support, _DECISIVE_WORDS)
            for row, own in zip(rows.tolist(), words, strict=True):
                found[row] = own
        return found

    def _views(self, examples: Examples) -> list[tuple[str, Ints]]:
        """The texts that each reader reads."""
        legible, as_signs = (
            examples.signs > 0,
            examples.in_unicode | ("readings" not in self.readers),
        )
        views = {"readings": legible & ~as_signs, "signs": legible & as_signs}
        return [(view, np.flatnonzero(chosen)) for view, chosen in views.items() if chosen.any()]
