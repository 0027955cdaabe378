"""A model saved by one release opens in every later one."""

import json

import numpy as np
import pytest

import fastca
from tests.storage.released_models import FOLDER, answers, fitted_models


def assert_same(found, expected):
    assert found.pop("labels") == expected.pop("labels")
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-9, atol=1e-12, err_msg=name)


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.fastca")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_released_model_gives_the_answers_that_it_gave(path, tmp_path):
    model = fastca.load(path)
    assert_same(answers(model), json.loads(path.with_suffix(".json").read_text()))
    assert "Axes" in str(model.summary())
    assert len(model.axes_frame()) == model.n_components_
    model.save(tmp_path / "again")
    assert_same(answers(fastca.load(tmp_path / "again")), answers(model))


def test_every_estimator_has_a_released_model():
    saved = {type(fastca.load(path)) for path in FOLDER.glob("*/*.fastca")}
    public = (getattr(fastca, name) for name in fastca.__all__)
    assert saved == {kind for kind in public if hasattr(kind, "fit")}


def test_todays_models_round_trip_with_no_attribute_that_released_ones_lack(tmp_path):
    for name, model in fitted_models():
        model.save(tmp_path / name)
        loaded = fastca.load(tmp_path / name)
        assert_same(answers(loaded), answers(model))
        assert loaded.get_params() == model.get_params()
        # A new attribute needs a default on its class, for the files that were saved without it.
        for path in FOLDER.glob(f"*/{name}.fastca"):
            released = fastca.load(path)
            assert [key for key in vars(loaded) if not hasattr(released, key)] == []
