"""One question's columns of the indicator table, held implicitly."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

# Up to here, a vectorised comparison for each answer is quicker than one `bincount`.
_FEW_ANSWERS = 24


@dataclass(frozen=True, eq=False)
class Block:
    """Respondent i has the row `patterns()[codes[i]]`, and each pattern sums to 1.

    The patterns are kept as plain arrays of entries, in order of pattern: a survey has many small
    blocks, and making a SciPy matrix of each would take longer than counting the respondents.

    Attributes
    ----------
    codes : (n_respondents,) unsigned: which distinct answer each respondent gave
    shape : the numbers of distinct answers and of levels
    rows, columns, values : (n_entries,) the patterns' nonzero cells
    """

    codes: np.ndarray
    shape: tuple[int, int]
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @property
    def has_one_level_each(self) -> bool:
        return np.array_equal(self.rows, np.arange(self.shape[0]))

    def patterns(self) -> sp.csr_array:
        cells = self.rows.astype(np.int32), self.columns.astype(np.int32)
        return sp.csr_array((self.values, cells), shape=self.shape)

    def dense_patterns(self) -> np.ndarray:
        patterns = np.zeros(self.shape)
        np.add.at(patterns, (self.rows, self.columns), self.values)
        return patterns

    def by_answer(self, values: np.ndarray | None = None) -> np.ndarray:
        """Count the respondents who gave each distinct answer, or sum a value over them."""
        if values is None and self.shape[0] <= _FEW_ANSWERS:
            return np.array([np.count_nonzero(self.codes == code) for code in range(self.shape[0])])
        return np.bincount(self.codes, values, self.shape[0])

    def by_level(self, amounts: np.ndarray, power: int = 1) -> np.ndarray:
        """Return `amounts` @ patterns, with each nonzero cell raised to `power`."""
        return np.bincount(self.columns, amounts[self.rows] * self.values**power, self.shape[1])
