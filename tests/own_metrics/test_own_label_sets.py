"""A user's own metric of sets of labels gets matrices, as scikit-learn's functions take them."""

import pytest
from label_set_data import NAMES, H, P, Y, lists
from sklearn import metrics as sk

import reportgen


def test_a_value_for_each_row_and_one_number():
    @reportgen.metric("wrong_share", task="multilabel", direction="lower", bounds=(0, 1))
    def wrong_share(y_true, y_pred):
        return abs(y_true - y_pred).mean(axis=1)

    @reportgen.metric("news_brier", task="multilabel", direction="lower")
    def news_brier(y_true, y_proba, classes):
        column = list(classes).index("news")
        return ((y_true - y_proba)[:, column] ** 2).mean()

    found = reportgen.compare({"m": P}, truth=lists(Y)).runs[0].metrics
    assert found["wrong_share"].value == pytest.approx(sk.hamming_loss(Y, H))
    assert found["wrong_share"].se == pytest.approx(found["hamming_loss"].se)
    news, brier = NAMES.index("news"), found["news_brier"]
    assert brier.value == pytest.approx(sk.brier_score_loss(Y[:, news], P[:, news]))
    assert brier.low < brier.value < brier.high
