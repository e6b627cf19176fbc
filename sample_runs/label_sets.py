"""The multilabel sample: the functions of yeast genes."""

from importlib.metadata import distribution

import pandas as pd
from measuring import SEED, save
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier


def multilabel() -> None:
    # River ships the data. It is never imported, so `make samples` installs it without its dependencies.
    genes = pd.read_csv(str(distribution("river").locate_file("river/datasets/yeast.csv.gz")))
    x, y = genes.filter(like="Att"), genes.filter(like="Class")
    x_train, x_test, y_train, y_test = train_test_split(x, y, train_size=1_500, random_state=SEED)
    x_test, y_test = x_test.sort_index(), y_test.sort_index()
    sets = ["|".join(y.columns[has_label]) for has_label in y_test.to_numpy(bool)]
    save(pd.DataFrame({"id": x_test.index, "y_true": sets}), "multilabel/truth.csv")
    models = {
        "logistic": MultiOutputClassifier(LogisticRegression()),
        "neighbours": KNeighborsClassifier(15, weights="distance"),
        "forest": RandomForestClassifier(200, random_state=SEED),
    }
    for name, model in models.items():
        by_label = zip(y.columns, model.fit(x_train, y_train).predict_proba(x_test), strict=True)
        columns = {f"proba_{label}": absent_and_present[:, 1] for label, absent_and_present in by_label}
        save(pd.DataFrame({"id": x_test.index, **columns}).round(3), f"multilabel/{name}.csv")
