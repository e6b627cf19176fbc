"""Labels, classes and scores keep their meaning."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from reportgen.inputs import same_label


def pairs(*rows):
    return "y_true,y_pred\n" + "".join(f"{row}\n" for row in rows)


def first(data):
    return data.runs[0].trainings[0]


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
def test_spellings_of_one_label_are_one_class_in_any_row_order(rows, classes, load):
    for ordered in (rows, rows[::-1]):
        data = load(pairs(*ordered), task="multiclass")
        assert data.classes == classes
        assert first(data).predicted.tolist() == data.runs[0].truth.y.tolist()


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
def test_a_binary_task_has_two_classes_though_one_is_absent(label, settings, classes, positive, load):
    data = load(f"y_true,y_score\n{label},.9\n{label},.1\n", **settings)
    assert (data.classes, data.positive) == (classes, positive)
    assert first(data).predicted.tolist() == [positive, 1 - positive]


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


def test_listed_classes_may_differ_only_in_case(load):
    data = load(pairs("a,A"), task="multiclass", classes=["a", "A", "b"])
    assert (data.runs[0].truth.y.tolist(), first(data).predicted.tolist()) == ([0], [1])


def test_probability_columns_follow_the_classes_and_are_not_renormalised(load):
    data = load("y_true,PROBA_C,PROBA_A,PROBA_B\na,.33,.34,.32\nb,.5,0,.5\nc,1,0,0\n", task="multiclass")
    scores = first(data).probability
    assert data.classes == ("a", "b", "c")
    assert scores.tolist() == [[0.34, 0.32, 0.33], [0, 0.5, 0.5], [0, 0, 1]]
    assert scores.flags.f_contiguous
    assert first(data).predicted.tolist() == [0, 1, 2]


def test_lists_are_in_the_order_of_the_classes(load):
    text = "y_true,y_proba\nlow,[0.7 0.2 0.1]\nhigh,[0.1 0.2 0.7]\n"
    data = load(text, task="multiclass", classes=["low", "mid", "high"])
    assert first(data).predicted.tolist() == data.runs[0].truth.y.tolist() == [0, 2]


def test_multiclass_score_kinds(load):
    text = THREE + "a,900,899,-5\nb,0,1,2\n"
    logit, raw = (first(load(text, task="multiclass", score_kind=kind)) for kind in ("logit", "raw"))
    np.testing.assert_allclose(logit.probability, softmax([[900, 899, -5], [0, 1, 2]], axis=1))
    assert logit.score is logit.probability
    assert (raw.score.tolist(), raw.probability) == ([[900, 899, -5], [0, 1, 2]], None)
    confident = first(load("y_true,y_pred,y_score\na,b,.4\n", task="multiclass", score_kind="confidence"))
    assert (confident.predicted.tolist(), confident.score) == ([1], None)


def test_binary_score_kinds(load):
    text = "y_true,y_score\n1,-800\n0,0\n1,1\n1,41\n"
    logit = first(load(text, score_kind="logit", threshold=0.7))
    assert (logit.score.tolist(), logit.predicted.tolist()) == ([-800, 0, 1, 41], [0, 0, 1, 1])
    np.testing.assert_allclose(logit.probability, expit([-800, 0, 1, 41]))
    raw = first(load(text, score_kind="raw"))
    assert (raw.predicted, raw.probability) == (None, None)
    confident = first(
        load("y_true,y_pred,y_score\n0,0,.9\n0,0,.95\n", score_kind="confidence", threshold=0.1)
    )
    assert (confident.score.tolist(), confident.predicted.tolist()) == ([0.1, 0.05], [1, 0])


def test_given_labels_stand_unless_a_threshold_is_set(load):
    text = "y_true,y_pred,y_score\n1,1,.3\n"
    given, cut = load(text).runs[0], load(text, threshold=0.4).runs[0]
    assert (given.threshold, given.trainings[0].predicted.tolist()) == (None, [1])
    assert (cut.threshold, cut.trainings[0].predicted.tolist()) == (0.4, [0])


def test_a_guessed_column_is_stated_and_a_feature_is_not_guessed(load):
    assert load("Target,Prob\n1,.2\n").notes == (
        "In a.csv, these roles were inferred: 'Target' as y_true and 'Prob' as y_score.",
    )
    assert first(load("y_true,y_pred,score,p_value\n1,0,720,.3\n")).score is None


def test_a_label_in_the_config_finds_its_class():
    assert [same_label(text, ["False", "True", "007"]) for text in ("1.0", " 007", "7")] == [1, 2, None]


def test_nothing_is_guessed_beside_a_named_prediction(load):
    text = "label,prediction,probability,mine\n1,1,.9,0\n"
    assert first(load(text, columns={"y_score": "mine"})).predicted.tolist() == [0]
    assert first(load(text, columns={"y_pred": "mine"})).score is None


def test_confidence_is_told_from_a_high_threshold(load, refusal):
    head = "y_true,y_pred,y_score\n"
    assert "confidence" in refusal(head + "0,0,.9\n1,1,.8\n0,0,.6\n" * 7)
    assert first(load(head + "0,0,.7\n1,1,.8\n0,0,.6\n" * 7)).score[0] == 0.7
    text = "churn,prediction_label,prediction_score\n0,0,.75\n1,1,.5\n"
    named = load(text, layout="pycaret", columns={"y_score": "prediction_score"})
    assert first(named).score.tolist() == [0.25, 0.5]
