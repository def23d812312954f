"""The default minimum bucket of Holte's intervals."""

import numpy as np
import pandas as pd

from miner import oner
from miner.oner import OneRClassifier


def generate_noisy_frame(seed, row_count):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=row_count)
    return pd.DataFrame({"x": rng.normal(0.85 * labels), "y": labels})


def test_default_bucket_does_not_fit_noise_in_large_data():
    frame = generate_noisy_frame(0, 3360)
    model = oner.fit(frame, target="y")
    test_frame = generate_noisy_frame(1, 20_000)
    classifier = OneRClassifier().fit(frame[["x"]], frame["y"])
    test_accuracy = classifier.score(test_frame[["x"]], test_frame["y"])
    assert classifier.model_.cuts == model.cuts
    assert len(model.branches) <= 6
    assert test_accuracy > 0.65  # the Bayes accuracy is 0.665
    assert model.accuracy - test_accuracy < 0.03


def test_explicit_bucket_is_used_for_every_class():
    model = oner.fit(generate_noisy_frame(0, 3360), target="y", min_bucket=6)
    assert model.bins == "holte, min bucket 6"
    assert len(model.branches) > 50


def test_rare_class_keeps_its_interval():
    labels = ["common"] * 490 + ["rare"] * 20 + ["common"] * 490
    model = oner.fit(pd.DataFrame({"x": np.arange(1000) + 0.5, "y": labels}), target="y")
    assert model.accuracy == 1
    assert model.bins == "holte, min bucket 6 to 65"
