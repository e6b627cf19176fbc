"""Rows are never silently dropped, reordered or mispaired."""

import numpy as np
import pandas as pd
import pytest
from expected_rows import assert_runs_agree_row_by_row, assert_values, confusion

REGRESSION = {"task": "regression"}
LENIENT_GATE = {"metric": "mae", "max": 100}
A = "id,y_true,y_pred\nk1,1,10\nk2,2,20\nk3,3,30\n"


def assert_all_runs(results, y_true, y_pred):
    assert results.data.paired
    for run in results.runs:
        assert_values(run, y_true, y_pred)


def slice_rows(run):
    return [(part.label, part.rows) for part in run.slices]


@pytest.mark.parametrize(
    "ids",
    [
        ["7", "007", "7.0", "07"],
        ["9007199254740992", "9007199254740993", "90071992547409931234567"],
        ["NA", "na", "None", "é"],
        ["x" * 300 + end for end in "abc"],
        [f"row-{number}" * (1 + number % 3) for number in range(70_000)],
    ],
    ids=lambda ids: ids[0][:10],
)
def test_ids_pair_rows_exactly_in_any_order(ids, evaluate):
    lines = [f"{id},{row},{row}\n" for row, id in enumerate(ids)]
    shuffled = [lines[row] for row in np.random.default_rng(0).permutation(len(ids))]
    results = evaluate(
        *("id,y_true,y_pred\n" + "".join(rows) for rows in (lines, shuffled, lines[::-1])), **REGRESSION
    )
    assert_all_runs(results, range(len(ids)), range(len(ids)))


@pytest.mark.parametrize(
    ("other", "settings", "words"),
    [
        (A + "k1,1,10\n", {}, ["b.csv, line 5", "'k1' is repeated"]),
        (A.replace("k3", "k1"), {"align": "common"}, ["b.csv, line 4", "'k1' is repeated"]),
        (A.replace("k3,3,30\n", ""), {}, ["b.csv: lacks 1 id", "'k3'", "align: common"]),
        (A.replace("k3,3,30\n", ""), {"missing": "drop"}, ["b.csv: lacks 1 id"]),
        (A + "k4,4,40\n", {}, ["a.csv: lacks 1 id", "'k4'"]),
        (A.replace("k", "K"), {"align": "common"}, ["Ids compare exactly"]),
        (A.replace("k2,2", "k2,2.001"), {}, ["b.csv, line 3", "'k2'", "'2.001'", "'2' in a.csv"]),
        (A.replace("k2", ""), {}, ["b.csv, line 3", "'id'", "missing"]),
        ("y_true,y_pred\n2,0\n1,0\n3,0\n", {}, ["b.csv, line 2", "by position"]),
        ("y_true,y_pred\n2,0\n1,0\n3,0\n", {"align": "position"}, ["b.csv, line 2"]),
        ("y_true,y_pred\n1,0\n", {"align": "position"}, ["has 1 row", "a.csv has 3"]),
        (A, {"slices": ["regoin"]}, ["slices[0]", "'regoin'"]),
        (A, {"columns": {"weight": "w"}}, ["columns.weight", "'w'"]),
        (A, {"columns": {"id": "key"}}, ["'key'", "columns.id"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_runs_that_do_not_match_are_refused(other, settings, words, refusal):
    message = refusal(A, other, **REGRESSION, **settings)
    assert [word for word in words if word not in message] == []


def test_true_values_may_differ_by_single_precision(evaluate):
    results = evaluate("y_true,y_pred\n0.1,0\n", f"y_true,y_pred\n{float(np.float32(0.1))},0\n", **REGRESSION)
    assert_all_runs(results, [0.1], [0])


def test_a_truth_file_without_ids_needs_the_order_to_be_trusted(evaluate, refusal):
    settings = REGRESSION | {"truth": "t.csv", "files": {"t.csv": ",y_true\n0,1\n1,2\n"}}
    text = ",y_true,y_pred\n0,9,5\n1,9,6\n"
    assert "align: position" in refusal(text, **settings)
    assert_all_runs(evaluate(text, align="position", **settings), [1, 2], [5, 6])


def test_position_ignores_ids(evaluate):
    assert_all_runs(evaluate(A, A.replace("k", "z"), align="position", **REGRESSION), [1, 2, 3], [10, 20, 30])


def test_ids_are_not_ignored_because_the_baseline_has_none(refusal):
    files = (
        "y_true,y_pred\n1,1\n1,2\n",
        "id,y_true,y_pred\na,1,1\nb,1,2\n",
        "id,y_true,y_pred\nb,1,2\na,1,1\n",
    )
    assert "not in the order" in refusal(*files, **REGRESSION)


@pytest.mark.parametrize("index", [[7, 3, 9], [0, 1, 2], pd.Index(["u", "v", "w"], name="customer")])
@pytest.mark.parametrize("saved", [False, True])
def test_a_meaningful_index_pairs_rows(index, saved, evaluate):
    frame = pd.DataFrame({"y_true": [1, 1, 1], "y_pred": [1, 2, 3]}, index=index)
    frames = {"a.csv": frame, "b.csv": frame[::-1]}
    results = evaluate(
        *(one.to_csv() for one in frames.values()), frames=None if saved else frames, **REGRESSION
    )
    assert_all_runs(results, [1, 1, 1], [1, 2, 3])
    assert_runs_agree_row_by_row(results)


@pytest.mark.parametrize("index", [[7, 3, 9], [2, 0, 1]])
def test_an_index_that_was_reset_pairs_nothing(index, evaluate):
    frame = pd.DataFrame({"y_true": [1, 2, 3], "y_pred": [4, 5, 6]}, index=index)
    results = evaluate(frame.to_csv(), frame.reset_index(drop=True).to_csv(), **REGRESSION)
    assert_all_runs(results, [1, 2, 3], [4, 5, 6])


def test_ids_that_were_stored_as_floats_pair_unless_they_lost_digits(evaluate, refusal):
    frame = pd.DataFrame({"id": [1e15, 2.0], "y_true": [1, 2], "y_pred": [3, 4]})
    texts = ("id,y_true,y_pred\n2,2,4\n1000000000000000,1,3\n", "")
    assert_all_runs(evaluate(*texts, frames={"b.csv": frame}, **REGRESSION), [2, 1], [4, 3])
    assert "lost digits" in refusal(*texts, frames={"b.csv": frame.assign(id=[1e17, 2])}, **REGRESSION)


def test_every_row_left_out_is_counted_once(evaluate):
    results = evaluate(
        A + "k4,4,\nk5,,50\n",
        "id,y_true,y_pred\nk9,9,9\nk5,,5\nk4,4,\nk2,2,\nk1,1,11\n",
        A + "k9,9,9\nk4,4,4\nk5,,5\n",
        align="common",
        missing="drop",
        gates=[LENIENT_GATE | {"runs": ["a.csv", "b.csv", "c.csv"]}],
        **REGRESSION,
    )
    for run, y_pred in zip(results.runs, [10, 11, 10], strict=True):
        assert_values(run, [1], [y_pred])
    assert results.data.dropped == {
        "with no y_true in a.csv": 1,
        "with no y_pred in a.csv": 1,
        "not in b.csv": 1,
        "with no y_pred in b.csv": 1,
        "in b.csv but not in a.csv": 1,
    }
    assert [gate.passed for gate in results.gates] == [True, False, True]
    assert "2 rows" in results.gates[1].message


def test_lacking_is_counted_against_the_named_baseline(evaluate):
    results = evaluate(
        A.replace("k3,3,30\n", ""), A, align="common", baseline="b.csv", gates=[LENIENT_GATE], **REGRESSION
    )
    (gate,) = results.gates
    assert (gate.run, gate.passed) == ("a.csv", False)
    assert "1 row" in gate.message


def test_nothing_left_is_an_error(refusal):
    assert "no row is left" in refusal("y_true,y_score\n1,\n", missing="drop")


def test_independent_runs_take_their_own_rows_from_the_truth(evaluate):
    truth = {"t.csv": "id,y_true\nk1,1\nk2,2\nk3,3\n"}
    texts = ("id,y_pred\nk1,10\n", "id,y_pred\nk3,30\nk2,20\n")
    results = evaluate(*texts, files=truth, truth="t.csv", align="independent", **REGRESSION)
    assert_values(results.runs[0], [1], [10])
    assert_values(results.runs[1], [2, 3], [20, 30])
    assert results.data.dropped == {}
    assert [source.role for source in results.provenance.truth] == ["truth"]


def test_a_row_of_weight_zero_is_no_row(evaluate):
    results = evaluate("y_true,y_pred,w\na,a,2\nb,,0\nc,a,.5\n", task="multiclass", columns={"weight": "w"})
    assert confusion(results.runs[0]) == {("a", "a"): 2, ("c", "a"): 0.5}
    assert (list(results.data.class_shares), results.data.dropped) == (["a", "c"], {})
    assert "weight zero" in results.data.notes[0]


def test_the_test_set_columns_may_be_in_any_file(evaluate):
    other = "id,y_true,y_pred,W,g,Region\nk3,3,0,3,p,NA\nk2,2,0,2,q,\nk1,1,0,1,p,007\n"
    settings = REGRESSION | {"columns": {"weight": "w", "group": "g"}, "slices": ["region"]}
    results = evaluate(A, other, **settings)
    run = results.runs[0]
    assert run.metrics["mae"].value == pytest.approx(np.average([9, 18, 27], weights=[1, 2, 3]))
    assert [part.label for part in run.slices] == ["region=007", "region=NA", "region=(empty)"]
    assert [part.metrics["mae"].value for part in run.slices] == pytest.approx([9, 27, 18])
    assert results.data.groups == 2
    in_one_file = "id,y_true,y_pred,W,g,Region\nk1,1,10,1,p,007\nk2,2,20,2,q,\nk3,3,30,3,p,NA\n"
    assert run.metrics["mae"] == evaluate(in_one_file, other, **settings).runs[0].metrics["mae"]


@pytest.mark.parametrize(
    "settings", [{"columns": {"weight": "x"}}, {"columns": {"group": "x"}}, {"slices": ["x"]}]
)
def test_paired_files_must_agree_on_the_test_set(settings, refusal):
    texts = [f"id,y_true,y_pred,x\nk1,1,1,1\nk2,0,0,{value}\n" for value in (2, 3)]
    assert "b.csv, line 3, column 'x': the id 'k2' has '3', but '2' in a.csv" in refusal(*texts, **settings)


def test_bins_hold_their_lower_edge_and_unused_ones_are_left_out(evaluate):
    text = "y_true,y_pred,age\n0,1,17.9\n0,2,18\n0,3,\n0,4,65\n"
    (run,) = evaluate(text, slices=[{"column": "age", "bins": [18, 35, 65]}], **REGRESSION).runs
    assert [part.value for part in run.slices] == ["under 18", "18 to under 35", "65 and over", "(empty)"]
    assert [part.metrics["mae"].value for part in run.slices] == [1, 2, 4, 3]


def test_a_slice_with_too_many_values_asks_for_bins(refusal):
    text = "y_true,y_pred,age\n" + "".join(f"1,1,{age}\n" for age in range(10_001))
    assert "`bins`" in refusal(text, slices=["age"])


def test_each_run_has_its_own_folds_or_those_of_the_truth(evaluate):
    files = {"t.csv": "id,y_true,cv\nk1,1,10\nk2,0,2\n"}
    texts = ("id,y_pred\nk1,1\nk2,1\n", "id,y_pred,cv\nk2,1,y\nk1,1,x\n")
    results = evaluate(*texts, files=files, truth="t.csv", columns={"fold": "cv"})
    accuracies = [[(fold.name, fold.values["accuracy"]) for fold in run.folds] for run in results.runs]
    assert accuracies == [[("2", 0), ("10", 1)], [("x", 1), ("y", 0)]]


def test_repeats_and_stress_files_line_up_with_the_truth(evaluate, refusal):
    texts = (
        "id,y_true,p,g\nk1,1,.9,u\nk2,0,.2,v\n",
        "id,p\nk2,.3\nk1,.8\n",
        "id,y_true,p,g\nk2,0,.6,\nk1,1,.5,\n",
    )
    run = {
        "name": "m",
        "repeats": ["a.csv", "b.csv"],
        "stress": {"noise": "c.csv"},
        "columns": {"y_score": "p"},
    }
    (measured,) = evaluate(*texts, runs=[run], slices=["g"], primary_metric="brier").runs
    assert measured.repeats["brier"].values == pytest.approx([(0.1**2 + 0.2**2) / 2, (0.2**2 + 0.3**2) / 2])
    assert measured.stress[0].estimate.value == pytest.approx((0.5**2 + 0.6**2) / 2)
    assert [source.role for source in measured.sources] == ["predictions", "predictions", "stress"]
    assert "the same columns" in refusal(texts[0], "id,p,y_pred\nk1,1,1\nk2,0,0\n", texts[2], runs=[run])


def test_an_independent_run_has_stress_files_of_its_own_rows(evaluate, refusal):
    run = {"name": "m", "predictions": "a.csv", "stress": {"noise": "b.csv"}}
    files = {"t.csv": "id,y_true\nk1,1\nk2,2\nk3,3\n"}
    settings = REGRESSION | {"files": files, "truth": "t.csv", "align": "independent", "runs": [run]}
    clean = "id,y_pred\nk3,30\nk2,20\n"
    (noise,) = evaluate(clean, clean, primary_metric="mse", **settings).runs[0].stress
    assert noise.estimate.value == (18**2 + 27**2) / 2
    assert "'k2'" in refusal(clean, "id,y_pred\nk3,30\n", **settings)


def test_slices_that_look_alike_are_kept_apart_and_pointed_out(evaluate):
    results = evaluate("y_true,y_pred,g\n1,1,eu\n1,1,EU\n", slices=["g"])
    assert slice_rows(results.runs[0]) == [("g=EU", 1), ("g=eu", 1)]
    assert "separate slices" in results.data.notes[0]


def test_a_first_column_pairs_rows_only_when_it_holds_the_same_values(evaluate):
    head = "image,y_true,y_pred\n"
    results = evaluate(
        head + "u,1,1\nv,1,2\n", head + "v,1,2\nu,1,1\n", head + "w,1,1\nu,1,2\n", **REGRESSION
    )
    assert_all_runs(results, [1, 1], [1, 2])
    assert_runs_agree_row_by_row(results)
    assert results.data.notes == ["In b.csv, these roles were inferred: 'image' as id."]


@pytest.mark.parametrize("ids", [["8", "9", "10", "10"], ["9", "10", "9", "10"], ["b", "c", "b", "dd"]])
def test_a_repeat_is_found_among_ids_that_mostly_rise(ids, refusal):
    rows = [f"{name},{row % 2},0.{row + 1}\n" for row, name in enumerate(ids)]
    assert "is repeated" in refusal("id,y_true,y_score\n" + "".join(rows))
