"""The sample of ordered classes: where a voter stands between the two parties, in seven steps."""

import numpy as np
import pandas as pd
from measuring import SEED, save
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from statsmodels.datasets import anes96
from statsmodels.miscmodels.ordinal_model import OrderedModel

CLASSES = ["strong Dem", "weak Dem", "lean Dem", "independent", "lean Rep", "weak Rep", "strong Rep"]


def multinomial(x: np.ndarray, y: np.ndarray, x_test: np.ndarray) -> np.ndarray:
    return LogisticRegression(max_iter=500).fit(x, y).predict_proba(x_test)


def ordinal(x: np.ndarray, y: np.ndarray, x_test: np.ndarray) -> np.ndarray:
    return OrderedModel(y, x, distr="logit").fit(method="bfgs", disp=False).predict(x_test)


def forest(x: np.ndarray, y: np.ndarray, x_test: np.ndarray) -> np.ndarray:
    return RandomForestClassifier(100, min_samples_leaf=5, random_state=SEED).fit(x, y).predict_proba(x_test)


def ordered() -> None:
    voters = anes96.load_pandas().data
    x = voters[["selfLR", "ClinLR", "DoleLR", "age", "educ", "income", "TVnews", "logpopul"]].to_numpy()
    y = voters.PID.to_numpy(int)
    folds = list(StratifiedKFold(10, shuffle=True, random_state=SEED).split(x, y))
    truth = pd.DataFrame({"id": voters.index, "y_true": np.take(CLASSES, y), "fold": 0})
    for number, (_, held) in enumerate(folds, start=1):
        truth.loc[held, "fold"] = number
    save(truth.assign(age=voters.age.astype(int)), "ordered/truth.csv")
    for predict in (multinomial, ordinal, forest):
        table = pd.DataFrame(0.0, index=voters.index, columns=CLASSES)
        for rest, held in folds:
            scaler = StandardScaler().fit(x[rest])
            table.iloc[held] = predict(scaler.transform(x[rest]), y[rest], scaler.transform(x[held]))
        save(table.add_prefix("proba_").reset_index(names="id"), f"ordered/{predict.__name__}.csv")
