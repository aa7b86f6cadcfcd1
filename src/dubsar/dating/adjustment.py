"""Fitting a model to one collection, from a few dozen texts that its curator has dated."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from dubsar.core.arrays import Floats, Ints
from dubsar.dating.calibration import NEVER, PERIOD_PRECISION, fit_logits
from dubsar.dating.default import Default
from dubsar.dating.examples import Examples, Labelled
from dubsar.dating.families import find_families
from dubsar.dating.novelty import UNUSUAL
from dubsar.dating.reading import Calibration
from dubsar.dating.status import TextFindings
from dubsar.dating.verdicts import DATED, Verdicts, joined

_PRIOR_TEXTS = 5  # the model's own mix counts as this many of hers
_FEWEST_TO_RELAX = 10
_FOLDS = 10
_Calibrated = TypeVar("_Calibrated", bound=Calibration)


def adjust(method: Default, sample: Labelled) -> tuple[Default, Verdicts]:
    """The adjusted method, and a verdict on each text from an adjustment made without it."""
    index = {period.name.casefold(): number for number, period in enumerate(method.periods)}
    labels = np.array([index.get(name.casefold(), -1) for name in sample.names])
    examples, folds = sample.examples, find_families(sample.examples) % _FOLDS
    tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    verdicts = []
    for test in tests:
        rest = np.setdiff1d(np.arange(len(labels)), test)
        fitted = _fit(method, examples.take(rest), labels[rest]) if len(rest) else method
        verdicts.append(fitted.predict(examples.take(test)))
    return _fit(method, examples, labels), joined(verdicts).take(np.argsort(np.concatenate(tests)))


def _fit(method: Default, examples: Examples, labels: Ints) -> Default:
    """``labels`` are -1 for a period that the model lacks."""
    count, known = len(method.periods), labels >= 0
    method = replace(method, offsets=np.zeros(count), allowances=np.zeros(count))
    if method.sight is not None:
        method = replace(method, sight=replace(method.sight, allowances=np.zeros(count)))
    if known.any():
        # Start from Bayes' rule for her mix of periods, then let her texts correct any bias.
        hers = np.bincount(labels[known], minlength=count) + _PRIOR_TEXTS * method.mix
        start = np.log(hers / hers.sum() / method.mix)
        logits = np.log(method.predict(examples).probabilities[known] + 1e-12)
        offsets = fit_logits(
            lambda offsets: logits + offsets,
            lambda _, error: error.sum(axis=0),
            *(start, 0.5 / known.sum(), labels[known], np.ones(known.sum())),
        )
        method = replace(method, offsets=offsets)

    found = method.findings(examples)
    allowances = _allowances(found.text.take(found.read), labels[found.read])
    method, sight = replace(method, allowances=allowances), method.sight
    if sight is not None:
        sight = replace(sight, allowances=_allowances(found.photographs, labels[found.pictured]))
        method = replace(method, sight=sight)

    # A period that was wrongly given to her artifacts as certain is no longer given as certain.
    verdicts = method.predict(examples)
    dated = verdicts.status == DATED
    given = np.bincount(verdicts.best[dated], minlength=count)
    right = np.bincount(verdicts.best[dated & (verdicts.best == labels)], minlength=count)
    failed = right < PERIOD_PRECISION * given

    def withdrawn(own: _Calibrated) -> _Calibrated:
        return replace(own, thresholds=np.where(failed, NEVER, own.thresholds))

    return replace(
        method,
        readers={view: withdrawn(reader) for view, reader in method.readers.items()},
        sight=sight and replace(sight, calibration=withdrawn(sight.calibration)),
    )


def _allowances(findings: TextFindings, labels: Ints) -> Floats:
    """What is new to the model is no alarm where she has shown it to be of that period."""
    best, allowances = findings.logits.argmax(axis=1), np.zeros(findings.logits.shape[1])
    for period in range(len(allowances)):
        confirmed = (best == period) & (labels == period)
        if confirmed.sum() >= max(_FEWEST_TO_RELAX, PERIOD_PRECISION * (best == period).sum()):
            allowances[period] = max(0, -1 - np.quantile(findings.familiarity[confirmed], UNUSUAL))
    return allowances
