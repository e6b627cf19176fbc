"""The habits of particular tools, each of which could give a plausible report of the wrong thing."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FRAME = pd.DataFrame({"y_true": [0, 0, 1, 1], "y_score": [0.1, 0.4, 0.35, 0.8]})


def scores(data):
    return [run.trainings[0].score.tolist() for run in data.runs]


def runs(*paths):
    return [{"name": path, "predictions": path} for path in paths]


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_ids_that_pandas_stores_as_a_range_pair_the_rows(suffix, load):
    frame = FRAME.set_axis(pd.RangeIndex(10, 18, 2, name="id"))
    getattr(frame, f"to_{suffix}")(f"a.{suffix}")
    frame.iloc[[1, 0, 3, 2]].to_csv("b.csv")
    assert scores(load(runs=runs(f"a.{suffix}", "b.csv"))) == [FRAME.y_score.tolist()] * 2


def test_a_stored_range_that_no_longer_fits_the_rows_is_ignored(load):
    pq.write_table(pa.Table.from_pandas(FRAME.rename_axis("id")).slice(1), "a.parquet")
    assert scores(load(path="a.parquet")) == [[0.4, 0.35, 0.8]]


def test_parts_may_differ_in_whether_they_store_an_index(load):
    FRAME.iloc[[0, 1, 3]].to_parquet("part-0.parquet")
    FRAME[2:3].reset_index(drop=True).to_parquet("part-1.parquet")
    assert scores(load(runs=runs("part-*", "part*"))) == [[0.1, 0.4, 0.8, 0.35]] * 2


def test_frames_pair_by_all_the_levels_of_their_index(load):
    frame = FRAME.set_axis(pd.MultiIndex.from_product([["a", "b"], [1, 2]], names=["store", "day"]))
    data = load(runs=runs("a", "b"), frames={"a": frame, "b": frame.iloc[[1, 0, 3, 2]]})
    assert scores(data) == [FRAME.y_score.tolist()] * 2


def test_ids_that_repeat_still_show_that_the_order_differs(load, refusal):
    frame = FRAME.assign(store_id=[1, 1, 2, 2], item_id=[1, 2, 1, 2])
    first, swapped = (rows.to_csv(index=False) for rows in (frame, frame.iloc[[1, 0, 3, 2]]))
    assert "b.csv, line 2, column 'item_id'" in refusal(first, swapped)
    load(first, swapped, align="position")
    load(first.replace("item_id", "fold_id"), swapped.replace("item_id", "fold_id"))


def test_an_id_that_only_a_run_names_is_found_in_the_truth(load):
    files = {"t.csv": "region,key,y_true\nn,1,0\nn,2,1\n", "a.csv": "key,y_score\n2,.9\n1,.1\n"}
    entries = [{"name": "a", "predictions": "a.csv", "columns": {"id": "key"}}]
    assert scores(load(files=files, truth="t.csv", runs=entries)) == [[0.1, 0.9]]


def test_a_merged_cell_has_its_value_in_every_row(load):
    FRAME.assign(region=list("nnss"), id=range(4)).set_index(["region", "id"]).to_excel("a.xlsx")
    (regions,) = load(path="a.xlsx", slices=["region"]).runs[0].truth.slices
    assert regions.codes.tolist() == [0, 0, 1, 1]


def test_a_glob_enters_a_hidden_folder_only_by_name(load):
    files = {"out/0.csv": "y_true,y_score\n1,.9\n", "out/_temporary/0.csv": "y_true,y_score\n1,.8\n"}
    assert scores(load(files=files, path="out/**/*.csv")) == [[0.9]]
    assert scores(load(path="*/_temporary/*.csv")) == [[0.8]]


def test_other_forms_that_pandas_writes(load):
    FRAME.to_json("a.json", orient="index")
    FRAME.to_parquet("a.parquet.gzip", compression="gzip")
    assert scores(load(runs=runs("a.json", "a.parquet.gzip"))) == [FRAME.y_score.tolist()] * 2


def test_single_precision_reaches_the_threshold_and_the_edge_that_it_spells(load):
    frames = {"a": FRAME.assign(y_score=np.float32([0.1, 0.699999, 0.7, 0.8]))}
    (run,) = load(path="a", frames=frames, threshold=0.7, slices=[{"column": "y_score", "bins": 0.7}]).runs
    assert run.trainings[0].predicted.tolist() == run.truth.slices[0].codes.tolist() == [0, 0, 1, 1]


def test_pycaret_2_calls_its_prediction_label(load):
    data = load("churn,Label,Score\n0,0,.75\n0,1,.5\n1,1,.8\n", layout="pycaret")
    assert data.runs[0].truth.y.tolist() == [0, 0, 1]
    assert scores(data) == [[0.25, 0.5, 0.8]]


def test_a_confidence_is_doubted_when_no_row_is_predicted_positive(load, refusal):
    assert "score_kind" in refusal("label,prediction,probability\n0,0,.9\n1,0,.6\n")
    assert scores(load("label,prediction,probability\n0,1,.9\n1,1,.6\n")) == [[0.9, 0.6]]


def test_lists_whose_order_contradicts_the_predictions_need_classes(load, refusal):
    text = "y_true,y_pred,y_proba\n" + 'stay,stay,"[0.9,0.1]"\nchurn,churn,"[0.2,0.8]"\n' * 10
    assert "Give their order in `classes`" in refusal(text, positive="churn")
    assert scores(load(text, positive="churn", classes=["stay", "churn"])) == [[0.1, 0.8] * 10]


def test_lists_of_numpy_numbers(load):
    assert scores(load('y_true,y_proba\n1,"[np.float64(0.25), np.float32(0.75)]"\n')) == [[0.75]]


def test_a_kaggle_solution_with_any_id_and_columns_named_after_the_target(load):
    files = {"t.csv": "key,Status,Usage\na,C,Public\nb,D,Private\n"}
    data = load("key,Status_C,Status_D\nb,.2,.8\na,.9,.1\n", files=files, truth="t.csv", positive="D")
    assert scores(data) == [[0.1, 0.8]]


def test_a_code_with_an_e_is_not_a_number(load):
    data = load("y_true,y_pred\n2E1,2E1\n20,2e+01\n20,2.0E1\n", task="multiclass")
    assert sorted(data.classes) == ["20", "2E1"]


def test_a_constant_index_is_no_prediction_of_named_classes(refusal):
    assert "none of the true labels" in refusal("y_true,y_pred\na,0\nb,0\n", task="multiclass")


def test_two_spellings_of_one_column_are_not_truth_and_prediction(refusal):
    assert "against themselves" in refusal("y,z\n0,1\n1,0\n", columns={"y_true": "Y", "y_pred": "y"})


def test_a_sheet_may_have_remarks_beside_it_but_not_split_numbers(load, refusal):
    for name, beside in (("a.xlsx", "check this"), ("b.xlsx", 85)):
        pd.DataFrame([["y_true", "y_score", ""], [1, 0, beside]]).to_excel(name, header=False, index=False)
    assert scores(load(path="a.xlsx")) == [[0]]
    assert "row 2: has the number 85" in refusal(path="b.xlsx")


def test_one_hot_true_values_are_not_guessed_to_be_probabilities(load, refusal):
    frame = pd.DataFrame({"label": ["cat", "dog", "fox"] * 2, "prediction": ["cat", "dog", "cat"] * 2})
    frame = frame.join(pd.get_dummies(frame.label, dtype=int))
    text = frame.to_csv(index=False)
    assert "only repeat the true class" in refusal(text, task="multiclass")
    named = load(text, task="multiclass", columns={"y_pred": "prediction"})
    assert named.runs[0].trainings[0].score is None
    perfect = frame.assign(prediction=frame.label).to_csv(index=False)
    assert scores(load(perfect, task="multiclass")) == [np.eye(3).tolist() * 2]


def test_a_row_of_formulas_that_were_never_computed_is_not_taken_for_empty(load, refusal):
    pd.DataFrame({"y_true": [0, "=1", 1], "y_score": [0.1, "=1/2", 0.8]}).to_excel("a.xlsx", index=False)
    assert "row 3, column 'y_true': is a formula with no saved result" in refusal(path="a.xlsx")
    FRAME.assign(remark="=1+1").to_excel("a.xlsx", index=False)
    assert scores(load(path="a.xlsx")) == [FRAME.y_score.tolist()]
