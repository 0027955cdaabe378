"""Statistics of a table, and of a model fitted to it. Sparse tables stay sparse."""

from fastca.stats.ellipses import Ellipses, confidence_ellipses
from fastca.stats.independence import ChiSquared, chi_squared
from fastca.stats.profiles import Profiles, column_profiles, distances, reconstitute, row_profiles
from fastca.stats.residuals import cells

__all__ = [
    "ChiSquared",
    "Ellipses",
    "Profiles",
    "cells",
    "chi_squared",
    "column_profiles",
    "confidence_ellipses",
    "distances",
    "reconstitute",
    "row_profiles",
]
