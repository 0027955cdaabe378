"""Statistics of a table, and of a model fitted to it. Sparse tables stay sparse."""

from fastca.stats.clustering import Clusters, clusters
from fastca.stats.documents.group_positions import group_ellipses
from fastca.stats.documents.keyness import keywords
from fastca.stats.documents.texts import (
    text_clusters,
    text_ellipses,
    text_groups,
    text_keywords,
    text_stability,
)
from fastca.stats.ellipses import Ellipses, confidence_ellipses
from fastca.stats.noise.permutation import permutation_test
from fastca.stats.noise.resampling import stability
from fastca.stats.structured import Groups, group_analysis
from fastca.stats.tables.hypergeometric import characteristic_columns
from fastca.stats.tables.independence import ChiSquared, chi_squared
from fastca.stats.tables.profiles import (
    Profiles,
    column_profiles,
    distances,
    reconstitute,
    row_profiles,
)
from fastca.stats.tables.residuals import cells

__all__ = [
    "ChiSquared",
    "Clusters",
    "Ellipses",
    "Groups",
    "Profiles",
    "cells",
    "characteristic_columns",
    "chi_squared",
    "clusters",
    "column_profiles",
    "confidence_ellipses",
    "distances",
    "group_analysis",
    "group_ellipses",
    "keywords",
    "permutation_test",
    "reconstitute",
    "row_profiles",
    "stability",
    "text_clusters",
    "text_ellipses",
    "text_groups",
    "text_keywords",
    "text_stability",
]
