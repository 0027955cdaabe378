"""The categories that specific MCA sets aside."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fastca.base.errors import did_you_mean, listed, quoted
from fastca.survey.answers import MISSING, level_name
from fastca.survey.codebook import CodedSurvey


def excluded_categories(
    survey: CodedSurvey, exclude: Mapping[Any, Any], missing: bool, least_share: float
) -> np.ndarray:
    """Return a mask of the categories that are named, stand for no answer, or are too rare."""
    names = [question.name for question in survey.questions]
    for name in exclude:
        if name not in names:
            raise ValueError(f"exclude names the variable {_unknown(name, names)}")
    mask = []
    for question in survey.questions:
        given = exclude.get(question.name, ())
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        levels = list(map(level_name, [given] if is_one else given))
        for level in levels:
            if level not in question.levels + question.unused:
                raise ValueError(
                    f"exclude names, for {quoted(question.name)}, the level "
                    f"{_unknown(level, question.levels)}"
                )
        mask += [level in levels or (missing and level == MISSING) for level in question.levels]
    # The margin keeps a level that is exactly at the threshold, however its share was rounded.
    return np.array(mask) | (survey.chosen_by < least_share * (1 - 1e-9))


def _unknown(name: Any, known: Any) -> str:
    return f"{quoted(name)}, which is not among {listed(known, 10)}.{did_you_mean(name, known)}"
