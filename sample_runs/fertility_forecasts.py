"""The sample of forecasts: each country's births per woman, for the ten years after 2001."""

import numpy as np
import pandas as pd
from measuring import save
from statsmodels.datasets import fertility

PAST = np.arange(1982, 2002)
FUTURE = np.arange(2002, 2012)
AHEAD = FUTURE - PAST[-1]
DAMPING = 0.8
RECENT_YEARS = 3


def last_value(past: pd.Series) -> np.ndarray:
    return np.full(len(FUTURE), past.iloc[-1])


def _yearly_change(past: pd.Series) -> float:
    years = past.index[-1] - past.index[0]
    return (past.iloc[-1] - past.iloc[0]) / years if years else 0.0


def drift(past: pd.Series) -> np.ndarray:
    return past.iloc[-1] * np.exp(_yearly_change(np.log(past)) * AHEAD)


def damped_trend(past: pd.Series) -> np.ndarray:
    return past.iloc[-1] + _yearly_change(past.loc[PAST[-1] - RECENT_YEARS :]) * np.cumsum(DAMPING**AHEAD)


def forecast() -> None:
    by_year = fertility.load_pandas().data.set_index("Country Name").rename_axis("country")
    by_year = by_year[[str(year) for year in (*PAST, *FUTURE)]].rename(columns=int)
    by_year = by_year.dropna(subset=[PAST[-1], *FUTURE])
    by_year = by_year[~by_year.index.str.contains("income levels|members|small states")]  # not countries
    rows = by_year.rename_axis(columns="year").stack().dropna().reset_index(name="births")
    save(rows[rows.year.isin(PAST)], "forecast/train.csv")
    test = rows[rows.year.isin(FUTURE)]
    save(test.assign(rate_in_2001=test.country.map(by_year[2001])), "forecast/truth.csv")
    for predict in (last_value, drift, damped_trend):
        predicted = np.concatenate([predict(past.dropna()) for _, past in by_year[PAST].iterrows()])
        save(test[["country", "year"]].assign(y_pred=predicted), f"forecast/{predict.__name__}.csv")
