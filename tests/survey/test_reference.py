"""Every stored result of R's ca, FactoMineR and GDAtools."""

import numpy as np
import pandas as pd
import pytest

from fastca import MCA, JointCA
from fastca.stats import group_analysis
from fastca.survey.codebook import code_survey
from fastca.survey.indicator import burt_table
from tests.survey.surveys import Reference, signs


def of_points(prefix, points, flip):
    return {
        f"{prefix}_labels": points.labels,
        f"{prefix}_masses": points.masses,
        f"{prefix}_principal": points.principal * flip,
        f"{prefix}_standard": points.standard * flip,
        f"{prefix}_contributions": points.contributions,
        f"{prefix}_cos2": points.cos2,
        f"{prefix}_chi_distance": points.distances,
        f"{prefix}_inertia": points.inertias,
    }


def of_model(model, case):
    rows, columns = (side.take(side.active) for side in (model.rows_, model.columns_))
    flip = signs(columns.principal, case.expected["column_principal"])
    return flip, {
        **of_points("row", rows, flip),
        **of_points("column", columns, flip),
        "singular_values": model.singular_values_,
        "eigenvalues": model.eigenvalues_,
        "total_inertia": model.total_inertia_,
        "column_v_test": model.categories_.v_tests[model.columns_.active] * flip,
        "variable_eta2": model.categories_.eta2,
        "variable_contributions": model.categories_.contributions,
    }


def of_mca(case):
    subcloud = None
    if "subcloud_rows" in case.options:
        subcloud = case.answers.index.isin(case.options["subcloud_rows"])
    model, whole = (
        MCA(
            n_axes,
            method=case.options.get("method", "indicator"),
            exclude=case.exclude,
            # FactoMineR counts weights as respondents; GDAtools does not.
            frequency_weights=not case.exclude,
        ).fit(case.answers, sample_weight=case.input.get("row_weights"), subcloud=subcloud)
        for n_axes in (case.options["n_axes"], None)
    )
    np.testing.assert_allclose(model.benzecri_rates_, whole.benzecri_rates_[:5], atol=1e-12)
    flip, found = of_model(model, case)
    found |= {
        "singular_values": whole.singular_values_,
        "eigenvalues": whole.eigenvalues_,
        "explained_inertia": whole.explained_inertia_ratio_,
        "benzecri_rates": np.trim_zeros(whole.benzecri_rates_),
        "burt_table": burt_table(code_survey(case.answers).blocks, None),
    }
    if "supplementary_codes" in case.input:
        extra = model.project_variables(case.supplementary)
        found |= of_points("supplementary_column", extra.points, flip)
        found["supplementary_column_v_test"] = extra.v_tests * flip
        found["supplementary_variable_eta2"] = extra.eta2
    if "quantitative_values" in case.input:
        values = case.input["quantitative_values"]
        found["quantitative_correlations"] = model.correlations(values) * flip
    if "supplementary_row_codes" in case.input:
        new = case.frame("variables", "levels", "supplementary_row_codes")
        found |= of_points("supplementary_row", model.project_rows(new), flip)
    return model, flip, found


@pytest.mark.parametrize(
    "name",
    [
        *("mca_wg93_indicator", "mca_wg93_burt", "mca_wg93_adjusted"),
        *("mca_tea_supplementary", "mca_tea_weighted"),
        *("specific_mca_music", "specific_mca_music_weighted", "csa_music_women"),
    ],
)
def test_mca(name):
    case = Reference(name)
    case.check(of_mca(case)[2])


@pytest.mark.parametrize("method", ["indicator", "burt", "adjusted"])
def test_corrected_rates_depend_on_neither_method_nor_number_of_axes(method):
    case = Reference("mca_wg93_adjusted")
    model = MCA(2, method=method).fit(case.answers)
    np.testing.assert_allclose(model.benzecri_rates_, case.expected["benzecri_rates"][:2])
    np.testing.assert_allclose(model.greenacre_rates_, case.expected["explained_inertia"][:2])
    assert "50.73%" in str(model.summary())
    assert "44.91%" in str(model.summary())


def test_joint_ca():
    case = Reference("mca_wg93_jca")
    model = JointCA(2).fit(case.answers)
    found = of_model(model, case)[1] | {
        "diagonal_inertia": np.trace(model.block_inertia_),
        "off_diagonal_explained": model.off_diagonal_explained_,
        "block_inertia": model.block_inertia_,
        "updated_burt_table": model.updated_burt_table_,
        "column_solution_contribution": model.solution_contributions_,
        "column_solution_quality": model.solution_qualities_,
    }
    case.check(found, tol=1e-6)


def test_groups():
    case = Reference("groups_music_age")
    model, flip, found = of_mca(case)
    groups = group_analysis(model, case.supplementary)
    typical, ellipses = groups.typicality(), groups.ellipses()
    pairs = np.zeros((2, 5, 3, 3))
    pairs[1] = 1
    for test in groups.homogeneity().itertuples():
        one, other = pd.Index(groups.labels).get_indexer([test.group, test.other])
        pairs[:, test.axis - 1, one, other] = abs(test.statistic), test.p_value
        pairs[:, test.axis - 1, other, one] = abs(test.statistic), test.p_value
    found |= {
        "group_labels": groups.labels,
        "group_weights": groups.sizes,
        "group_means": groups.means * flip,
        "group_variances": groups.variances,
        "within_variance": groups.within,
        "between_variance": groups.between,
        "total_variance": groups.total,
        "eta2": groups.eta2,
        "typicality_statistic": typical["statistic"].to_numpy().reshape(5, 3).T * flip,
        "typicality_p_value": typical["p_value"].to_numpy().reshape(5, 3).T,
        "homogeneity_statistic": pairs[0],
        "homogeneity_p_value": pairs[1],
        "ellipse_centers": ellipses.centres * flip[:2],
        "ellipse_semi_axes": ellipses.semi_axes,
        "ellipse_angles": ellipses.angles * flip[:2].prod(),
    }
    case.check(found)
