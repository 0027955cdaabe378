"""The other estimators, the commands, and everything that reads a result, from a GPU."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import fastca
from fastca import CA, MCA, JointCA, TextCA, stats
from fastca.cli import main
from tests.engine.dense_reference import topic_table
from tests.engine.test_properties import assert_same_points
from tests.gpu.libraries import upload
from tests.survey.surveys import survey
from tests.text.corpora import topical_texts

COUNTS = sp.csr_array(topic_table(0, 40, 25))
TEXTS, TOPICS = topical_texts()
ANSWERS = survey()
GROUPS = np.arange(40) % 3

ANALYSES = {
    "documents": (TextCA, {}, TEXTS, {}),
    "groups": (TextCA, {}, TEXTS, {"groups": TOPICS}),
    "windows": (TextCA, {"window": 3}, TEXTS, {}),
    "indicator": (MCA, {}, ANSWERS, {}),
    "lanczos": (MCA, {"solver": "lanczos"}, ANSWERS, {}),
    "burt": (MCA, {"method": "burt"}, ANSWERS, {"sample_weight": 1 + np.arange(300) % 4}),
    "adjusted": (MCA, {"method": "adjusted", "min_frequency": 0.1}, ANSWERS, {}),
    "class": (MCA, {}, ANSWERS, {"subcloud": np.arange(300) % 2 == 0}),
    "joint": (JointCA, {"n_components": 1}, ANSWERS, {}),
}


@pytest.mark.parametrize("name", ANALYSES)
def test_every_estimator_takes_a_device(cp, tmp_path, name):
    kind, settings, data, options = ANALYSES[name]
    cpu, gpu = (kind(device=device, **settings).fit(data, **options) for device in ("cpu", "cuda"))
    assert "cuda:0" in str(gpu.summary())
    assert_allclose(gpu.rows_.principal, cpu.rows_.principal, atol=1e-9)
    assert_allclose(gpu.columns_.cos2, cpu.columns_.cos2, atol=1e-9)
    assert_same_points(gpu.project_rows(data[:9]), cpu.project_rows(data[:9]))
    gpu.save(tmp_path / "model")
    loaded = fastca.load(tmp_path / "model")
    assert_allclose(loaded.transform(data[:9]), cpu.transform(data[:9]), atol=1e-9)


def test_coded_answers_on_the_gpu(cp):
    codes, weights = ANSWERS.apply(lambda column: pd.factorize(column)[0]).to_numpy(), GROUPS + 1
    model = MCA().fit(upload(codes[:40]), sample_weight=upload(weights))
    expected = MCA().fit(codes[:40], sample_weight=weights)
    assert_allclose(model.transform(upload(codes[:9])), expected.transform(codes[:9]))


@pytest.fixture
def models(cp):
    """A model whose results are on the GPU, with its table, and the same on the host."""
    table = upload(COUNTS)
    return (CA(3).fit(table), table), (CA(3).fit(COUNTS), COUNTS)


def test_frames_and_saved_models(models, tmp_path):
    (gpu, _), (cpu, _) = models
    gpu.save(tmp_path / "model")
    for model in gpu, fastca.load(tmp_path / "model"):
        assert_frame_equal(model.rows_.to_frame(), cpu.rows_.to_frame())
        assert_frame_equal(model.axes_frame(), cpu.axes_frame())
        assert_frame_equal(model.summary().tables["Poles"], cpu.summary().tables["Poles"])
    assert_allclose(model.rows_.principal, model.transform(COUNTS))


STATISTICS = {
    "chi_squared": lambda _, table: stats.chi_squared(table).statistic,
    "cells": lambda _, table: stats.cells(table, n=5),
    "profiles": lambda _, table: stats.row_profiles(table, [0, 1]).to_frame(),
    "keywords": lambda _, table: stats.keywords(table, GROUPS, alpha=1),
    "distances": lambda model, table: stats.distances(table, [0, 1, 2], model=model),
    "reconstitute": lambda model, _: stats.reconstitute(model, [0, 1]),
    "stability": lambda model, table: stats.stability(model, table, n_resamples=2),
    "permutation": lambda model, table: stats.permutation_test(model, table, n_permutations=3),
    "clusters": lambda model, table: stats.clusters(model, 3, table=table).assignments,
    "ellipses": lambda model, table: stats.confidence_ellipses(model, table).to_frame(),
    "groups": lambda model, table: stats.group_ellipses(model, table, GROUPS).to_frame(),
}


@pytest.mark.parametrize("name", STATISTICS)
def test_statistics(models, name):
    found, expected = (STATISTICS[name](*pair) for pair in models)
    if not isinstance(expected, pd.DataFrame):
        found, expected = (pd.DataFrame(np.atleast_1d(x)) for x in (found, expected))
    assert_frame_equal(found, expected)


PLOTS = {
    "map": lambda plot, model, table, ax: plot.factor_map(
        model, supplementary=[("rows", model.project_rows(table))], ax=ax
    ),
    "scree": lambda plot, model, _, ax: plot.scree(model, ax=ax),
    "contributions": lambda plot, model, _, ax: plot.contributions(model, ax=ax),
    "profiles": lambda plot, _, table, ax: plot.profiles(table, ax=ax),
}


@pytest.mark.parametrize("name", PLOTS)
def test_plots(models, name):
    figure = pytest.importorskip("matplotlib.figure")
    found, expected = (
        PLOTS[name](fastca.plot, *pair, figure.Figure().add_subplot()) for pair in models
    )
    assert_allclose(found.dataLim.bounds, expected.dataLim.bounds)
    assert [text.get_text() for text in found.texts] == [text.get_text() for text in expected.texts]


def test_report(models):
    pytest.importorskip("plotly")
    pytest.importorskip("jinja2")
    (model, table), (cpu, _) = models
    page = fastca.report.render(model, table, supplementary=[("rows", model.project_rows(table))])
    assert "on cuda:0" in page
    assert f"{cpu.singular_values_[0]:#.6g}" in page


FILES = {
    "fit": pd.DataFrame(COUNTS.toarray()).add_prefix("c").rename("r{}".format).reset_index(),
    "text": pd.DataFrame({"text": TEXTS}),
    "mca": ANSWERS,
}


@pytest.mark.parametrize("command", FILES)
def test_commands(cp, tmp_path, capsys, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    FILES[command].to_csv("data.csv", index=False)
    for device in "cpu", "cuda":
        assert main([command, "data.csv", "--device", device, "-o", device, "--no-report"]) == 0
        assert f"on {device}" in capsys.readouterr().out
        assert main(["project", device, "data.csv", "--device", device, "-o", f"new-{device}"]) == 0
    for path in "{}/columns.csv", "new-{}/rows.csv":
        assert_frame_equal(*(pd.read_csv(path.format(device)) for device in ("cpu", "cuda")))


@pytest.mark.parametrize("command", [["fit"], ["text"], ["mca"], ["project", "model"]])
def test_a_command_refuses_a_missing_gpu_before_it_reads(machine, capsys, command):
    machine.status, machine.driver = 35, 0
    assert main([*command, "absent.csv", "--device", "cuda"]) != 0
    assert "No NVIDIA driver" in capsys.readouterr().err
