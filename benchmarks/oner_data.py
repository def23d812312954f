"""A table for timing OneR: twenty measurements, of which a few say something of the class."""

from pathlib import Path

import numpy as np
import pandas as pd

TARGET = "label"
NUM_FEATURES = 20
CLASSES = np.array(["low", "middle", "high"])
# How far apart the classes lie in a feature, in standard deviations.
SIGNALS = {3: 0.5, 7: 1.5, 12: 1.0}


def write(path: str | Path, rows: int, seed: int, decimals: int = 3) -> None:
    """With 9 decimals, nearly every value of a million is different."""
    random = np.random.default_rng(seed)
    classes = random.integers(len(CLASSES), size=rows)
    values = random.normal(size=(rows, NUM_FEATURES))
    for feature, distance in SIGNALS.items():
        values[:, feature] += distance * classes
    frame = pd.DataFrame(values.round(decimals), columns=[f"f{n}" for n in range(NUM_FEATURES)])
    frame[TARGET] = CLASSES[classes]
    frame.to_csv(path, index=False)
