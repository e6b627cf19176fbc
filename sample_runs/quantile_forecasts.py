"""The sample of quantiles: the temperature of the Pacific off Peru, forecast a month ahead."""

import numpy as np
import pandas as pd
from measuring import SEED, save
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import QuantileRegressor
from statsmodels.datasets import elnino

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
FIRST_TEST_YEAR = 1991
LAGS = (1, 2, 3)  # months
FEATURES = [*(f"anomaly_{lag}" for lag in LAGS), "sine", "cosine"]


def months() -> pd.DataFrame:
    """An anomaly is a month's departure from its mean in the training years."""
    by_year = elnino.load_pandas().data.set_index("YEAR")
    dates = pd.date_range(f"{by_year.index[0]:.0f}-01-01", periods=by_year.size, freq="MS")
    rows = pd.DataFrame({"month": dates, "degrees": by_year.to_numpy().ravel()})
    normals = by_year[by_year.index < FIRST_TEST_YEAR].mean().to_numpy()
    rows["anomaly"] = (rows.degrees - np.tile(normals, len(by_year))).round(2)
    for lag in LAGS:
        rows[f"anomaly_{lag}"] = rows.anomaly.shift(lag)
    angle = 2 * np.pi * rows.month.dt.month / 12
    return rows.assign(sine=np.sin(angle), cosine=np.cos(angle)).dropna()


def persistence(train: pd.DataFrame, test: pd.DataFrame, level: float) -> np.ndarray:
    return test.anomaly_1.to_numpy() + (train.anomaly - train.anomaly_1).quantile(level)


def linear(train: pd.DataFrame, test: pd.DataFrame, level: float) -> np.ndarray:
    model = QuantileRegressor(quantile=level, alpha=0)
    return model.fit(train[FEATURES], train.anomaly).predict(test[FEATURES])


def boosting(train: pd.DataFrame, test: pd.DataFrame, level: float) -> np.ndarray:
    model = GradientBoostingRegressor(loss="quantile", alpha=level, random_state=SEED)
    return model.fit(train[FEATURES], train.anomaly).predict(test[FEATURES])


def quantile() -> None:
    rows = months()
    is_test = rows.month.dt.year >= FIRST_TEST_YEAR
    train, test = rows[~is_test], rows[is_test]
    season = np.where(test.month.dt.month.between(6, 11), "June to November", "December to May")
    save(test[["month"]].assign(y_true=test.anomaly, season=season), "quantile/truth.csv")
    for predict in (persistence, linear, boosting):
        columns = {f"q{100 * level:02.0f}": predict(train, test, level).round(3) for level in LEVELS}
        save(test[["month"]].assign(**columns), f"quantile/{predict.__name__}.csv")
