"""Which questions and levels a survey has, and coding new respondents by them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from fastca.base.errors import counted, listed, quoted, warn
from fastca.survey.answers import (
    MISSING,
    Answers,
    Cells,
    has_zeros,
    level_name,
    listed_answers,
    marks_of,
    single_answers,
    ticked_answers,
)
from fastca.survey.blocks import Block

# A column is like an identifier from this many levels on, if they are this share of its answers.
_IDENTIFIER_LEVELS = 10
_IDENTIFIER_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Question:
    """One variable: where its answers are, and its levels.

    Attributes
    ----------
    name : a column's name, or the name given to a set of 0/1 columns
    options : those columns; empty for any other question
    delimiter : what joins several answers in a cell
    blank_is_missing : False for 0/1 columns in which blanks stand for the zeros
    levels : those that occur
    unused : the levels that are known, but that nobody chose
    frequencies : each level's share in the analysed cloud, which is the average answer
    """

    name: Any
    options: tuple[Any, ...] = ()
    delimiter: str | None = None
    blank_is_missing: bool = True
    levels: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()
    frequencies: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def columns(self) -> tuple[Any, ...]:
        return self.options or (self.name,)

    def read(self, frame: pd.DataFrame) -> Answers:
        if self.options:
            marks = marks_of(frame[list(self.options)])
            return ticked_answers(marks, self.options, self.blank_is_missing)
        return self.read_cells(Cells.of(frame[self.name]))

    def read_cells(self, cells: Cells) -> Answers:
        if self.delimiter or cells.holds_lists:
            return listed_answers(cells, self.delimiter)
        return single_answers(cells)

    def recoded(self, answers: Answers) -> tuple[Block, list[str]]:
        """Return the block over this question's levels, and the other levels that were chosen.

        Each of those counts as the average answer.
        """
        block, position = answers.block, {level: at for at, level in enumerate(self.levels)}
        columns = np.array([position.get(level, -1) for level in answers.levels])[block.columns]
        unknown = columns < 0
        if unknown.any():
            # An answer that nobody gave may go anywhere, and so keeps to a single level.
            unknown &= block.by_answer()[block.rows] > 0
        shape = block.shape[0], len(self.levels)
        moved = replace(block, shape=shape, columns=np.maximum(columns, 0))
        if not unknown.any():
            return moved, []
        shares = np.bincount(block.rows, block.values * unknown)
        average = sp.csr_array(shares[:, None]) @ sp.csr_array(self.frequencies[None])
        cells = (replace(moved, values=block.values * ~unknown).patterns() + average).tocoo()
        unseen = [answers.levels[at] for at in np.unique(block.columns[unknown])]
        return Block(block.codes, shape, cells.row, cells.col, cells.data), unseen


@dataclass(frozen=True, eq=False)
class CodedSurvey:
    """The questions found in a frame, the table's block for each, and the table's margins.

    Attributes
    ----------
    frequencies : (n_categories,) each column's weighted mean, over the whole sample
    chosen_by : (n_categories,) the share of the whole sample that chose the category
    variances : (n_categories,) each column's variance in the analysed cloud
    """

    questions: tuple[Question, ...]
    blocks: tuple[Block, ...]
    frequencies: np.ndarray
    chosen_by: np.ndarray
    variances: np.ndarray


def code_survey(
    frame: pd.DataFrame,
    *,
    multiple: Mapping[Any, Any] | None = None,
    keep: Any = None,
    weights: np.ndarray | None = None,
    cloud_weights: np.ndarray | None = None,
) -> CodedSurvey:
    """Find the levels that respondents of positive weight chose, and code the frame by them.

    `cloud_weights` are those of the analysed cloud, where that is not the whole sample.
    """
    questions, blocks, margins = [], [], []
    for question, answers in _read_questions(frame, multiple, keep):
        block = answers.block
        shares = _shares(block, weights)
        own = shares if cloud_weights is None else _shares(block, cloud_weights)
        whole, means = block.by_level(shares), block.by_level(own)
        used, names = whole > 0, np.array(answers.levels, dtype=object)
        question = replace(
            question, levels=tuple(names[used]), unused=tuple(names[~used]), frequencies=means[used]
        )
        questions.append(question)
        blocks.append(question.recoded(answers)[0])
        variances = np.maximum(block.by_level(own, power=2) - means**2, 0)
        margins.append(np.array([whole, block.by_level(shares, power=0), variances])[:, used])
    return CodedSurvey(tuple(questions), tuple(blocks), *np.hstack(margins))


def _shares(block: Block, weights: np.ndarray | None) -> np.ndarray:
    sums = block.by_answer(weights)
    return sums / sums.sum()


def _read_questions(
    frame: pd.DataFrame, multiple: Mapping[Any, Any] | None, keep: Any
) -> Iterator[tuple[Question, Answers]]:
    kept = _kept_columns(frame, keep)
    for question in _questions(frame, multiple or {}):
        if question.options:
            marks = marks_of(frame[list(question.options)])
            question = replace(question, blank_is_missing=has_zeros(marks))
            yield question, ticked_answers(marks, question.options, question.blank_is_missing)
            continue
        cells = Cells.of(frame[question.name])
        if not (question.name in kept or question.delimiter or cells.holds_lists):
            _refuse_identifier(question.name, cells)
        yield question, question.read_cells(cells)


def _kept_columns(frame: pd.DataFrame, keep: Any) -> Collection[Any]:
    if keep is None or isinstance(keep, bool):
        return frame.columns if keep else ()
    names = list(keep) if pd.api.types.is_list_like(keep) else [keep]
    _require_columns(frame, names, "keep")
    return names


def _questions(frame: pd.DataFrame, multiple: Mapping[Any, Any]) -> list[Question]:
    """Return the questions in the frame's order; a set of columns stands where it starts."""
    by_column = {name: Question(name) for name in frame.columns}
    claimed: Counter[Any] = Counter()
    for name, form in multiple.items():
        if isinstance(form, str) and form:
            question = Question(name, delimiter=form)
        elif isinstance(form, Collection) and len(form):
            question = Question(name, tuple(form))
        else:
            raise ValueError(
                f"multiple[{name!r}] must be a delimiter or a list of 0/1 columns, got {form!r}"
            )
        _require_columns(frame, question.columns, "multiple")
        if name in by_column and name not in question.columns:
            raise ValueError(f"multiple names a set of columns {name!r}, which is another column")
        claimed.update(question.columns)
        by_column.update(dict.fromkeys(question.columns, question))
    if repeated := [name for name, times in claimed.items() if times > 1]:
        raise ValueError(f"multiple lists {listed(repeated)} more than once")
    return list(dict.fromkeys(by_column.values()))


def _require_columns(frame: pd.DataFrame, names: Collection[Any], source: str) -> None:
    if absent := [name for name in names if name not in frame.columns]:
        raise ValueError(
            f"{source} names {listed(absent)}, not among the columns ({listed(frame.columns, 10)})"
        )


def _refuse_identifier(name: Any, cells: Cells) -> None:
    if len(cells.values) < _IDENTIFIER_LEVELS:
        return
    counts = np.bincount(cells.codes, minlength=len(cells.values))
    if level_name(cells.values[counts.argmax()]) == MISSING:
        counts[counts.argmax()] = 0
    n_levels, n_answers = np.count_nonzero(counts), counts.sum()
    if n_levels >= _IDENTIFIER_LEVELS and n_levels > _IDENTIFIER_SHARE * n_answers:
        raise ValueError(
            f"Column {quoted(name)} has {n_levels:,} levels in {n_answers:,} answers, nearly "
            "one for each, like an identifier, a measurement or free text. Drop it, make "
            f"it the index, or bin it; to analyse it as it is, pass keep=[{quoted(name)}]. "
            "(On the command line: --drop, --id, --numeric or --keep.)"
        )


def code_respondents(questions: Collection[Question], frame: pd.DataFrame) -> list[Block]:
    """Code new respondents by fitted questions, with a warning for levels that are unknown."""
    needed = [column for question in questions for column in question.columns]
    if absent := [column for column in needed if column not in frame.columns]:
        raise ValueError(
            f"The new data lacks {counted(len(absent), 'fitted column')}: {listed(absent)}"
        )
    blocks, unseen = [], []
    for question in questions:
        block, levels = question.recoded(question.read(frame))
        blocks.append(block)
        unseen += [f"{question.name}:{level}" for level in levels]
    if unseen:
        warn(
            f"The new data holds {counted(len(unseen), 'level')} that the model has not seen: "
            f"{listed(unseen, 10)}. Each counts as the average answer to its question."
        )
    return blocks


def category_labels(questions: Collection[Question]) -> np.ndarray:
    """Return "variable:level" for each column of the indicator table."""
    labels = [f"{question.name}:{level}" for question in questions for level in question.levels]
    return np.array(labels, dtype=object)


def question_numbers(questions: Collection[Question]) -> np.ndarray:
    """Return, for each column of the indicator table, the position of its question."""
    return np.repeat(np.arange(len(questions)), [len(question.levels) for question in questions])


def average_answers(questions: Collection[Question]) -> np.ndarray:
    """Return the mean row of the indicator table in the analysed cloud."""
    return np.concatenate([question.frequencies for question in questions])
