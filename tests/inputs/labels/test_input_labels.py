"""Labels, classes and scores keep their meaning."""

import numpy as np
import pandas as pd
import pytest
from expected_rows import assert_probabilities, assert_scores, confusion
from scipy.special import expit, softmax


def pairs(*rows):
    return "y_true,y_pred\n" + "".join(f"{row}\n" for row in rows)


def classes_of(results):
    return tuple(results.data.class_shares)


@pytest.mark.parametrize(
    ("rows", "classes"),
    [
        (["10,10.0", "2,2e0", "-0.0,0"], ("0", "2", "10")),
        (["TRUE,1", "False,0.0", "maybe, maybe "], ("False", "TRUE", "maybe")),
        (["café,cafe\u0301", "NA,NA", "None,None"], ("NA", "None", "café")),
        (["007,007", "7,7", "1.10,1.10", "1.1,1.1"], ("1.1", "1.10", "007", "7")),
        (
            ["9007199254740993,9007199254740993", "9007199254740992,9007199254740992"],
            ("9007199254740992", "9007199254740993"),
        ),
    ],
)
def test_spellings_of_one_label_are_one_class_in_any_row_order(rows, classes, evaluate):
    for ordered in (rows, rows[::-1]):
        results = evaluate(pairs(*ordered), task="multiclass")
        assert classes_of(results) == classes
        assert results.runs[0].metrics["accuracy"].value == 1


@pytest.mark.parametrize(
    ("label", "settings", "classes", "positive"),
    [
        ("0", {}, ("0", "1"), 1),
        ("1", {}, ("0", "1"), 1),
        ("-1", {}, ("-1", "1"), 1),
        ("FALSE", {}, ("FALSE", "TRUE"), 1),
        ("0", {"positive": "0"}, ("0", "1"), 0),
        ("ok", {"positive": "fraud"}, ("fraud", "ok"), 0),
        ("fraud", {"positive": "fraud"}, ("fraud", "not fraud"), 0),
        ("0", {"classes": ["1", "0"]}, ("1", "0"), 0),
    ],
)
def test_a_binary_task_has_two_classes_though_one_is_absent(label, settings, classes, positive, evaluate):
    results = evaluate(f"y_true,y_score\n{label},.9\n{label},.9\n{label},.1\n", **settings)
    assert (classes_of(results), results.data.positive) == (classes, classes[positive])
    assert confusion(results.runs[0]) == {(label, classes[positive]): 2, (label, classes[1 - positive]): 1}


MULTI = {"task": "multiclass"}
THREE = "y_true,proba_a,proba_b,proba_c\n"


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        (pairs("cat,Cat", "dog,dog"), MULTI, ["line 2", "'Cat'", "letter case", "`classes`"]),
        (pairs("07,7", "12,12"), MULTI, ["'7'", "'07'"]),
        (pairs("cat,0", "dog,1"), MULTI, ["none of the true labels"]),
        (pairs("a,a", "b,z"), MULTI | {"classes": ["a", "b"]}, ["line 3", "'z'", "`classes`"]),
        (pairs("1,1"), MULTI | {"classes": ["1", "1.0"]}, ["one label"]),
        (pairs("1,.8", "0,.1"), {}, ["line 2", "continuous", "columns.y_score"]),
        (pairs(*(f"{n}.5,{n}.5" for n in range(30))), MULTI, ["continuous", "regression"]),
        (pairs(*(f"c{n},c0" for n in range(5001))), MULTI, ["5,000", "limit"]),
        (pairs("0,0", "2,0", "1,1", "1,0", "0,1"), {}, ["line 3", "'2'", "multiclass"]),
        (pairs("1,2"), {}, ["positive", "'1' and '2'"]),
        (pairs("yes,no"), {"positive": "Yes"}, ["'Yes'", "'no' and 'yes'"]),
        (pairs("1,0"), {"threshold": 0.3}, ["no scores", "`threshold`"]),
        ("y_true,y_score\n1,85\n", {}, ["line 2", "85", "score_kind"]),
        ("y_true,y_score\n1,.9\n", {"score_kind": "confidence"}, ["columns.y_pred"]),
        ("y_true,y_score\na,.9\nb,.2\n", MULTI, ["one for each class"]),
        ("label,prediction,score\n1,1,.9\n0,0,.8\n", {}, ["'score'", "confidence"]),
        (THREE + "a,.5,.3,.1\n", MULTI, ["line 2", "sum to 0.9"]),
        (THREE + "a,.3301,.3301,.3301\n", MULTI, ["sum to 0.9903"]),
        (THREE + "d,.5,.3,.2\n", MULTI, ["line 2", "'d' has no probability column"]),
        (THREE + "a,.5,.3,.2\n", MULTI | {"classes": ["a", "b"]}, ["'proba_c'", "`classes`"]),
        ("y_true,proba_0,proba_1\nno,.9,.1\nyes,.1,.9\n", {"positive": "yes"}, ["columns.y_proba"]),
        ('y_true,y_proba\na,"[.5,.3,.2]"\nb,"[.5,.3,.2]"\n', MULTI, ["3 values", "`classes`"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_labels_and_scores_that_would_mislead_are_refused(text, settings, words, refusal):
    message = refusal(text, **settings)
    assert [word for word in words if word not in message] == []


def test_listed_classes_may_differ_only_in_case(evaluate):
    (run,) = evaluate(pairs("a,A"), task="multiclass", classes=["a", "A", "b"]).runs
    assert confusion(run) == {("a", "A"): 1}


def test_probability_columns_follow_the_classes_and_are_not_renormalised(evaluate):
    results = evaluate(
        "y_true,PROBA_C,PROBA_A,PROBA_B\na,.33,.34,.32\nb,.5,0,.5\nc,1,0,0\n", task="multiclass"
    )
    assert classes_of(results) == ("a", "b", "c")
    assert_probabilities(results.runs[0], [0, 1, 2], [[0.34, 0.32, 0.33], [0, 0.5, 0.5], [0, 0, 1]])
    assert confusion(results.runs[0]) == {("a", "a"): 1, ("b", "b"): 1, ("c", "c"): 1}


def test_lists_are_in_the_order_of_the_classes(evaluate):
    text = "y_true,y_proba\nlow,[0.7 0.2 0.1]\nhigh,[0.1 0.2 0.7]\n"
    (run,) = evaluate(text, task="multiclass", classes=["low", "mid", "high"]).runs
    assert confusion(run) == {("low", "low"): 1, ("high", "high"): 1}


def test_multiclass_logits_become_probabilities(evaluate):
    (run,) = evaluate(THREE + "a,900,899,-5\nb,0,1,2\n", task="multiclass", score_kind="logit").runs
    assert_probabilities(run, [0, 1], softmax([[900, 899, -5], [0, 1, 2]], axis=1))


def test_logits_are_converted_in_every_row_of_a_large_table(evaluate):
    rng = np.random.default_rng(0)
    logits, y_true = rng.normal(size=(100_000, 3)), rng.integers(3, size=100_000)
    frame = pd.DataFrame(logits).add_prefix("proba_").assign(y_true=y_true)
    (run,) = evaluate(frames={"m": frame}, task="multiclass", score_kind="logit").runs
    assert_probabilities(run, y_true, np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True))


def test_raw_multiclass_scores_only_rank(evaluate):
    (run,) = evaluate(THREE + "a,900,899,-5\nb,0,1,2\n", task="multiclass", score_kind="raw").runs
    assert (run.score_kind, run.metrics["log_loss"].value) == ("raw", None)
    # As probabilities, b's score would be higher in its own row, and not in a's.
    assert [one.metrics["roc_auc"].value for one in run.classes[:2]] == [1, 0]
    assert confusion(run) == {("a", "a"): 1, ("b", "c"): 1}


def test_a_confidence_cannot_rank_several_classes(evaluate):
    (run,) = evaluate("y_true,y_pred,y_score\na,b,.4\n", task="multiclass", score_kind="confidence").runs
    assert (confusion(run), run.score_kind) == ({("a", "b"): 1}, None)


def test_binary_score_kinds(evaluate):
    text = "y_true,y_score\n1,-800\n0,0\n1,1\n1,31\n"
    (logit,) = evaluate(text, score_kind="logit", threshold=0.7).runs
    assert_scores(logit, [1, 0, 1, 1], expit([-800, 0, 1, 31]))
    assert confusion(logit) == {("1", "0"): 1, ("0", "0"): 1, ("1", "1"): 2}
    (raw,) = evaluate(text, score_kind="raw").runs
    assert (raw.confusion, raw.metrics["log_loss"].value) == (None, None)
    (confident,) = evaluate(
        "y_true,y_pred,y_score\n0,0,.9\n1,0,.95\n", score_kind="confidence", threshold=0.1
    ).runs
    assert_scores(confident, [0, 1], [0.1, 0.05])
    assert confusion(confident) == {("0", "1"): 1, ("1", "0"): 1}


def test_logits_keep_their_order_where_probabilities_would_tie(evaluate):
    (run,) = evaluate("y_true,y_score\n0,40\n1,41\n", score_kind="logit").runs
    assert run.metrics["roc_auc"].value == 1


def test_given_labels_stand_unless_a_threshold_is_set(evaluate):
    text = "y_true,y_pred,y_score\n1,1,.3\n"
    given, cut = evaluate(text).runs[0], evaluate(text, threshold=0.4).runs[0]
    assert (given.threshold, confusion(given)) == (None, {("1", "1"): 1})
    assert (cut.threshold, confusion(cut)) == (0.4, {("1", "0"): 1})


def test_a_guessed_column_is_stated_and_a_feature_is_not_guessed(evaluate):
    assert evaluate("Target,Prob\n1,.2\n").data.notes == [
        "In a.csv, these roles were inferred: 'Target' as y_true and 'Prob' as y_score."
    ]
    assert evaluate("y_true,y_pred,score,p_value\n1,0,720,.3\n").runs[0].score_kind is None


def test_a_label_in_the_config_finds_its_class(evaluate, refusal):
    text = pairs("False,False", "True,False", "True,True", "007,False")

    def recall_of(label):
        return MULTI | {"gates": [{"metric": "recall", "min": 0, "class": label}]}

    assert [evaluate(text, **recall_of(label)).gates[0].value for label in ("1.0", " 007")] == [0.5, 0]
    assert "'7'" in refusal(text, **recall_of("7"))


def test_nothing_is_guessed_beside_a_named_prediction(evaluate):
    text = "label,prediction,probability,mine\n1,1,.9,0\n"
    assert confusion(evaluate(text, columns={"y_score": "mine"}).runs[0]) == {("1", "0"): 1}
    assert evaluate(text, columns={"y_pred": "mine"}).runs[0].score_kind is None


def test_confidence_is_told_from_a_high_threshold(evaluate, refusal):
    head = "y_true,y_pred,y_score\n"
    assert "confidence" in refusal(head + "0,0,.9\n1,1,.8\n0,0,.6\n" * 7)
    (high,) = evaluate(head + "0,0,.7\n1,1,.8\n0,0,.6\n" * 7).runs
    assert_scores(high, [0, 1, 0] * 7, [0.7, 0.8, 0.6] * 7)
    text = "churn,prediction_label,prediction_score\n0,0,.75\n1,1,.5\n"
    (named,) = evaluate(text, layout="pycaret", columns={"y_score": "prediction_score"}).runs
    assert_scores(named, [0, 1], [0.25, 0.5])
