"""Rows are never silently dropped, reordered or mispaired."""

import numpy as np
import pandas as pd
import pytest

REGRESSION = {"task": "regression"}
A = "id,y_true,y_pred\nk1,1,10\nk2,2,20\nk3,3,30\n"


def predicted(data):
    return [run.trainings[0].predicted.tolist() for run in data.runs]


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
def test_ids_pair_rows_exactly_in_any_order(ids, load):
    lines = [f"{id},{row},{row}\n" for row, id in enumerate(ids)]
    shuffled = [lines[row] for row in np.random.default_rng(0).permutation(len(ids))]
    data = load(
        *("id,y_true,y_pred\n" + "".join(rows) for rows in (lines, shuffled, lines[::-1])), **REGRESSION
    )
    assert predicted(data) == [list(range(len(ids)))] * 3
    assert data.runs[0].truth is data.runs[1].truth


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


def test_true_values_may_differ_by_single_precision(load):
    data = load("y_true,y_pred\n0.1,0\n", f"y_true,y_pred\n{float(np.float32(0.1))},0\n", **REGRESSION)
    assert data.runs[1].truth.y.tolist() == [0.1]


def test_a_truth_file_without_ids_needs_the_order_to_be_trusted(load, refusal):
    settings = REGRESSION | {"truth": "t.csv", "files": {"t.csv": ",y_true\n0,1\n1,2\n"}}
    text = ",y_true,y_pred\n0,9,5\n1,9,6\n"
    assert "align: position" in refusal(text, **settings)
    assert load(text, align="position", **settings).runs[0].truth.y.tolist() == [1, 2]


def test_position_ignores_ids(load):
    assert predicted(load(A, A.replace("k", "z"), align="position", **REGRESSION)) == [[10, 20, 30]] * 2


def test_ids_are_not_ignored_because_the_baseline_has_none(refusal):
    files = (
        "y_true,y_pred\n1,1\n1,2\n",
        "id,y_true,y_pred\na,1,1\nb,1,2\n",
        "id,y_true,y_pred\nb,1,2\na,1,1\n",
    )
    assert "not in the order" in refusal(*files, **REGRESSION)


@pytest.mark.parametrize("index", [[7, 3, 9], [0, 1, 2], pd.Index(["u", "v", "w"], name="customer")])
@pytest.mark.parametrize("saved", [False, True])
def test_a_meaningful_index_pairs_rows(index, saved, load):
    frame = pd.DataFrame({"y_true": [1, 1, 1], "y_pred": [1, 2, 3]}, index=index)
    frames = {"a.csv": frame, "b.csv": frame[::-1]}
    data = load(*(one.to_csv() for one in frames.values()), frames=None if saved else frames, **REGRESSION)
    assert predicted(data) == [[1, 2, 3]] * 2


@pytest.mark.parametrize("index", [[7, 3, 9], [2, 0, 1]])
def test_an_index_that_was_reset_pairs_nothing(index, load):
    frame = pd.DataFrame({"y_true": [1, 2, 3], "y_pred": [4, 5, 6]}, index=index)
    assert (
        predicted(load(frame.to_csv(), frame.reset_index(drop=True).to_csv(), **REGRESSION))
        == [[4, 5, 6]] * 2
    )


def test_ids_that_were_stored_as_floats_pair_unless_they_lost_digits(load, refusal):
    frame = pd.DataFrame({"id": [1e15, 2.0], "y_true": [1, 2], "y_pred": [3, 4]})
    texts = ("id,y_true,y_pred\n2,2,4\n1000000000000000,1,3\n", "")
    assert predicted(load(*texts, frames={"b.csv": frame}, **REGRESSION)) == [[4, 3]] * 2
    assert "lost digits" in refusal(*texts, frames={"b.csv": frame.assign(id=[1e17, 2])}, **REGRESSION)


def test_every_row_left_out_is_counted_once(load):
    data = load(
        A + "k4,4,\nk5,,50\n",
        "id,y_true,y_pred\nk9,9,9\nk5,,5\nk4,4,\nk2,2,\nk1,1,11\n",
        A + "k9,9,9\nk4,4,4\nk5,,5\n",
        align="common",
        missing="drop",
        **REGRESSION,
    )
    assert predicted(data) == [[10], [11], [10]]
    assert data.dropped == {
        "with no y_true in a.csv": 1,
        "with no y_pred in a.csv": 1,
        "not in b.csv": 1,
        "with no y_pred in b.csv": 1,
        "in b.csv but not in a.csv": 1,
    }
    assert [run.lacking for run in data.runs] == [0, 2, 0]


def test_lacking_is_counted_against_the_named_baseline(load):
    data = load(A.replace("k3,3,30\n", ""), A, align="common", baseline="b.csv", **REGRESSION)
    assert [(run.name, run.lacking) for run in data.runs] == [("a.csv", 1), ("b.csv", 0)]


def test_nothing_left_is_an_error(refusal):
    assert "no row is left" in refusal("y_true,y_score\n1,\n", missing="drop")


def test_independent_runs_take_their_own_rows_from_the_truth(load):
    truth = {"t.csv": "id,y_true\nk1,1\nk2,2\nk3,3\n"}
    texts = ("id,y_pred\nk1,10\n", "id,y_pred\nk3,30\nk2,20\n")
    data = load(*texts, files=truth, truth="t.csv", align="independent", **REGRESSION)
    assert [run.truth.y.tolist() for run in data.runs] == [[1], [2, 3]]
    assert (predicted(data), data.dropped) == ([[10], [20, 30]], {})
    assert [source.role for source in data.truth_sources] == ["truth"]


def test_a_row_of_weight_zero_is_no_row(load):
    data = load("y_true,y_pred,w\na,a,2\nb,,0\nc,a,.5\n", task="multiclass", columns={"weight": "w"})
    assert (data.classes, data.runs[0].truth.weight.tolist(), data.dropped) == (("a", "c"), [2, 0.5], {})
    assert "weight zero" in data.notes[0]


def test_the_test_set_columns_may_be_in_any_file(load):
    other = "id,y_true,y_pred,W,g,Region\nk3,3,0,3,p,NA\nk2,2,0,2,q,\nk1,1,0,1,p,007\n"
    truth = (
        load(A, other, columns={"weight": "w", "group": "g"}, slices=["region"], **REGRESSION).runs[0].truth
    )
    assert truth.weight.tolist() == [1, 2, 3]
    assert truth.group[0] == truth.group[2] != truth.group[1]
    (region,) = truth.slices
    assert (region.column, region.names, region.codes.tolist()) == (
        "region",
        ("007", "NA", "(empty)"),
        [0, 2, 1],
    )


@pytest.mark.parametrize(
    "settings", [{"columns": {"weight": "x"}}, {"columns": {"group": "x"}}, {"slices": ["x"]}]
)
def test_paired_files_must_agree_on_the_test_set(settings, refusal):
    texts = [f"id,y_true,y_pred,x\nk1,1,1,1\nk2,0,0,{value}\n" for value in (2, 3)]
    assert "b.csv, line 3, column 'x': the id 'k2' has '3', but '2' in a.csv" in refusal(*texts, **settings)


def test_bins_hold_their_lower_edge_and_unused_ones_are_left_out(load):
    text = "y_true,y_pred,age\n" + "".join(f"1,1,{age}\n" for age in ("17.9", "18", "", "65"))
    (age,) = load(text, slices=[{"column": "age", "bins": [18, 35, 65]}]).runs[0].truth.slices
    assert age.names == ("under 18", "18 to under 35", "65 and over", "(empty)")
    assert age.codes.tolist() == [0, 1, 3, 2]


def test_a_slice_with_too_many_values_asks_for_bins(refusal):
    text = "y_true,y_pred,age\n" + "".join(f"1,1,{age}\n" for age in range(10_001))
    assert "`bins`" in refusal(text, slices=["age"])


def test_each_run_has_its_own_folds_or_those_of_the_truth(load):
    files = {"t.csv": "id,y_true,cv\nk1,1,10\nk2,0,2\n"}
    texts = ("id,y_pred\nk1,1\nk2,1\n", "id,y_pred,cv\nk2,1,y\nk1,1,x\n")
    data = load(*texts, files=files, truth="t.csv", columns={"fold": "cv"})
    assert [(run.fold.names, run.fold.codes.tolist()) for run in data.runs] == [
        (("2", "10"), [1, 0]),
        (("x", "y"), [0, 1]),
    ]


def test_repeats_and_stress_files_line_up_with_the_truth(load, refusal):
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
    (data,) = load(*texts, runs=[run], slices=["g"]).runs
    assert [training.score.tolist() for training in data.trainings] == [[0.9, 0.2], [0.8, 0.3]]
    assert data.stress["noise"].score.tolist() == [0.5, 0.6]
    assert [source.role for source in data.sources] == ["predictions", "predictions", "stress"]
    assert "the same columns" in refusal(texts[0], "id,p,y_pred\nk1,1,1\nk2,0,0\n", texts[2], runs=[run])


def test_an_independent_run_has_stress_files_of_its_own_rows(load, refusal):
    run = {"name": "m", "predictions": "a.csv", "stress": {"noise": "b.csv"}}
    files = {"t.csv": "id,y_true\nk1,1\nk2,2\nk3,3\n"}
    settings = REGRESSION | {"files": files, "truth": "t.csv", "align": "independent", "runs": [run]}
    clean = "id,y_pred\nk3,30\nk2,20\n"
    assert load(clean, clean, **settings).runs[0].stress["noise"].predicted.tolist() == [20, 30]
    assert "'k2'" in refusal(clean, "id,y_pred\nk3,30\n", **settings)


def test_slices_that_look_alike_are_kept_apart_and_pointed_out(load):
    data = load("y_true,y_pred,g\n1,1,eu\n1,1,EU\n", slices=["g"])
    assert data.runs[0].truth.slices[0].names == ("EU", "eu")
    assert "separate slices" in data.notes[0]


def test_a_first_column_pairs_rows_only_when_it_holds_the_same_values(load):
    head = "image,y_true,y_pred\n"
    data = load(head + "u,1,1\nv,1,2\n", head + "v,1,2\nu,1,1\n", head + "w,1,1\nu,1,2\n", **REGRESSION)
    assert predicted(data) == [[1, 2]] * 3
    assert data.notes == ("In b.csv, these roles were inferred: 'image' as id.",)
