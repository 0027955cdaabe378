"""Models of made-up data, saved by each release so that every later one must open them.

Run this module to save the current release's set, with the answers that it gave.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import fastca

FOLDER = Path(__file__).parent / "released"

TABLE = pd.DataFrame(
    [[30, 15, 5, 2], [15, 20, 15, 9], [5, 15, 30, 4], [9, 1, 9, 20], [3, 8, 1, 1]],
    ["北", 7, ("a", 1), 0.5, pd.Timestamp("2024-01-05")],
    ["tea", "coffee", "juice", "水"],
)
WORDS = ["river", "boat", "fish", "stone", "hill", "cloud", "bread", "salt", "oven"]
TEXTS = [
    " ".join(WORDS[(3 * (text % 3) + text * word % 5) % 9] for word in range(6 + text % 4))
    for text in range(24)
]
SURVEY = pd.DataFrame(
    {
        "drink": [["tea", "coffee", "水"][person % 3] for person in range(40)],
        "size": pd.Categorical.from_codes([p * p % 7 % 3 for p in range(40)], ["S", "M", "L"]),
        "floor": [person % 3 + person % 5 // 3 for person in range(40)],
        "sugar": [None if person % 9 == 0 else person % 3 == person % 2 for person in range(40)],
    }
)
DATA = {"CA": TABLE, "TextCA": TEXTS, "MCA": SURVEY, "JointCA": SURVEY}


def fitted_models():
    yield "ca", fastca.CA(power=0.5, subset_columns=["tea", "juice", "水"]).fit(TABLE)
    yield "text", fastca.TextCA().fit(TEXTS)
    yield "text_groups", fastca.TextCA().fit(TEXTS, groups=list("abc") * 8)
    yield "text_windows", fastca.TextCA(window=2).fit(TEXTS)
    yield "mca", fastca.MCA(exclude={"floor": [3]}).fit(SURVEY)
    yield "mca_adjusted", fastca.MCA(method="adjusted").fit(SURVEY)
    yield "joint", fastca.JointCA(1).fit(SURVEY)


def answers(model):
    """Use a model: its labels, and numbers that rest on all of its state."""
    data = DATA[type(model).__name__]
    numbers = {
        "singular_values": model.singular_values_,
        "total_inertia": model.total_inertia_,
        "row_cos2": model.rows_.cos2,
        "column_contributions": model.columns_.contributions,
        "transformed": model.transform(data[:4]),
        "projected_distances": model.project_rows(data[:4]).distances,
    }
    labels = [str(label) for points in (model.rows_, model.columns_) for label in points.labels]
    return {"labels": labels} | {name: np.ravel(x).tolist() for name, x in numbers.items()}


if __name__ == "__main__":
    folder = FOLDER / fastca.__version__
    folder.mkdir(parents=True)  # It fails if this release has its set: those files must not change.
    for name, model in fitted_models():
        options = {"with_documents": True} if name == "text_groups" else {}
        model.save(folder / f"{name}.fastca", **options)
        (folder / f"{name}.json").write_text(json.dumps(answers(model)) + "\n")
