"""OneR split at the mean, with pandas and mlxtend: oner_mlxtend.py CSV TARGET

Prints the chosen feature and its accuracy.
"""

import sys

import pandas as pd
from mlxtend.classifier import OneRClassifier


def main(path: str, target: str) -> None:
    frame = pd.read_csv(path, dtype={target: "category"})
    # mlxtend is quickest on single bytes.
    classes = frame.pop(target).cat.codes.to_numpy()
    is_high = (frame > frame.mean()).to_numpy().view("uint8")
    model = OneRClassifier().fit(is_high, classes)
    print(frame.columns[model.feature_idx_], 1 - model.prediction_dict_["total error"] / len(frame))


if __name__ == "__main__":
    main(*sys.argv[1:])
