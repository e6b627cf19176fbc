"""The habits of particular tools, each of which could give a plausible report of the wrong thing."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from expected_rows import assert_probabilities, assert_runs_agree_row_by_row, assert_scores, confusion

FRAME = pd.DataFrame({"y_true": [0, 0, 1, 1], "y_score": [0.1, 0.4, 0.35, 0.8]})


def assert_all_scores(results, y_true=FRAME.y_true, y_score=FRAME.y_score):
    """Every run has these rows, and each is paired with itself."""
    for run in results.runs:
        assert_scores(run, y_true, y_score)
    assert_runs_agree_row_by_row(results)


def runs(*paths):
    return [{"name": path, "predictions": path} for path in paths]


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_ids_that_pandas_stores_as_a_range_pair_the_rows(suffix, evaluate):
    frame = FRAME.set_axis(pd.RangeIndex(10, 18, 2, name="id"))
    getattr(frame, f"to_{suffix}")(f"a.{suffix}")
    frame.iloc[[1, 0, 3, 2]].to_csv("b.csv")
    assert_all_scores(evaluate(runs=runs(f"a.{suffix}", "b.csv")))


def test_a_stored_range_that_no_longer_fits_the_rows_is_ignored(evaluate):
    pq.write_table(pa.Table.from_pandas(FRAME.rename_axis("id")).slice(1), "a.parquet")
    assert_all_scores(evaluate(path="a.parquet"), [0, 1, 1], [0.4, 0.35, 0.8])


def test_parts_may_differ_in_whether_they_store_an_index(evaluate):
    FRAME.iloc[[0, 1, 3]].to_parquet("part-0.parquet")
    FRAME[2:3].reset_index(drop=True).to_parquet("part-1.parquet")
    assert_all_scores(evaluate(runs=runs("part-*", "part*")))


def test_frames_pair_by_all_the_levels_of_their_index(evaluate):
    frame = FRAME.set_axis(pd.MultiIndex.from_product([["a", "b"], [1, 2]], names=["store", "day"]))
    assert_all_scores(evaluate(frames={"a": frame, "b": frame.iloc[[1, 0, 3, 2]]}))


def test_ids_that_repeat_still_show_that_the_order_differs(evaluate, refusal):
    frame = FRAME.assign(store_id=[1, 1, 2, 2], item_id=[1, 2, 1, 2])
    first, swapped = (rows.to_csv(index=False) for rows in (frame, frame.iloc[[1, 0, 3, 2]]))
    assert "b.csv, line 2, column 'item_id'" in refusal(first, swapped)
    evaluate(first, swapped, align="position")
    evaluate(first.replace("item_id", "fold_id"), swapped.replace("item_id", "fold_id"))


def test_an_id_that_only_a_run_names_is_found_in_the_truth(evaluate):
    files = {"t.csv": "region,key,y_true\nn,1,0\nn,2,1\n", "a.csv": "key,y_score\n2,.9\n1,.1\n"}
    entries = [{"name": "a", "predictions": "a.csv", "columns": {"id": "key"}}]
    assert_all_scores(evaluate(files=files, truth="t.csv", runs=entries), [0, 1], [0.1, 0.9])


def test_a_merged_cell_has_its_value_in_every_row(evaluate):
    FRAME.assign(region=list("nnss"), id=range(4)).set_index(["region", "id"]).to_excel("a.xlsx")
    (run,) = evaluate(path="a.xlsx", slices=["region"], primary_metric="accuracy").runs
    regions = [(part.value, part.rows, part.metrics["accuracy"].value) for part in run.slices]
    assert regions == [("n", 2, 1), ("s", 2, 0.5)]


def test_a_glob_enters_a_hidden_folder_only_by_name(evaluate):
    files = {"out/0.csv": "y_true,y_score\n1,.9\n", "out/_temporary/0.csv": "y_true,y_score\n1,.8\n"}
    assert_all_scores(evaluate(files=files, path="out/**/*.csv"), [1], [0.9])
    assert_all_scores(evaluate(path="*/_temporary/*.csv"), [1], [0.8])


def test_other_forms_that_pandas_writes(evaluate):
    FRAME.to_json("a.json", orient="index")
    FRAME.to_parquet("a.parquet.gzip", compression="gzip")
    assert_all_scores(evaluate(runs=runs("a.json", "a.parquet.gzip")))


def test_single_precision_reaches_the_threshold_and_the_edge_that_it_spells(evaluate):
    frames = {"a": FRAME.assign(y_score=np.float32([0.1, 0.699999, 0.7, 0.8]))}
    (run,) = evaluate(
        path="a", frames=frames, threshold=0.7, slices=[{"column": "y_score", "bins": 0.7}]
    ).runs
    assert confusion(run) == {("0", "0"): 2, ("1", "1"): 2}
    assert [(part.value, part.rows) for part in run.slices] == [("under 0.7", 2), ("0.7 and over", 2)]


def test_pycaret_2_calls_its_prediction_label(evaluate):
    results = evaluate("churn,Label,Score\n0,0,.75\n0,1,.5\n1,1,.8\n", layout="pycaret")
    assert_all_scores(results, [0, 0, 1], [0.25, 0.5, 0.8])


def test_a_confidence_is_doubted_when_no_row_is_predicted_positive(evaluate, refusal):
    assert "score_kind" in refusal("label,prediction,probability\n0,0,.9\n1,0,.6\n")
    assert_all_scores(evaluate("label,prediction,probability\n0,1,.9\n1,1,.6\n"), [0, 1], [0.9, 0.6])


def test_lists_whose_order_contradicts_the_predictions_need_classes(evaluate, refusal):
    text = "y_true,y_pred,y_proba\n" + 'stay,stay,"[0.9,0.1]"\nchurn,churn,"[0.2,0.8]"\n' * 10
    assert "Give their order in `classes`" in refusal(text, positive="churn")
    assert_all_scores(
        evaluate(text, positive="churn", classes=["stay", "churn"]), [0, 1] * 10, [0.1, 0.8] * 10
    )


def test_lists_of_numpy_numbers(evaluate):
    assert_all_scores(evaluate('y_true,y_proba\n1,"[np.float64(0.25), np.float32(0.75)]"\n'), [1], [0.75])


def test_a_kaggle_solution_with_any_id_and_columns_named_after_the_target(evaluate):
    files = {"t.csv": "key,Status,Usage\na,C,Public\nb,D,Private\n"}
    results = evaluate("key,Status_C,Status_D\nb,.2,.8\na,.9,.1\n", files=files, truth="t.csv", positive="D")
    assert_all_scores(results, [0, 1], [0.1, 0.8])


def test_a_code_with_an_e_is_not_a_number(evaluate):
    results = evaluate("y_true,y_pred\n2E1,2E1\n20,2e+01\n20,2.0E1\n", task="multiclass")
    assert sorted(results.data.class_shares) == ["20", "2E1"]


def test_a_constant_index_is_no_prediction_of_named_classes(refusal):
    assert "none of the true labels" in refusal("y_true,y_pred\na,0\nb,0\n", task="multiclass")


def test_two_spellings_of_one_column_are_not_truth_and_prediction(refusal):
    assert "against themselves" in refusal("y,z\n0,1\n1,0\n", columns={"y_true": "Y", "y_pred": "y"})


def test_a_sheet_may_have_remarks_beside_it_but_not_split_numbers(evaluate, refusal):
    for name, beside in (("a.xlsx", "check this"), ("b.xlsx", 85)):
        pd.DataFrame([["y_true", "y_score", ""], [1, 0, beside]]).to_excel(name, header=False, index=False)
    assert_all_scores(evaluate(path="a.xlsx"), [1], [0])
    assert "row 2: has the number 85" in refusal(path="b.xlsx")


def test_one_hot_true_values_are_not_guessed_to_be_probabilities(evaluate, refusal):
    frame = pd.DataFrame({"label": ["cat", "dog", "fox"] * 2, "prediction": ["cat", "dog", "cat"] * 2})
    frame = frame.join(pd.get_dummies(frame.label, dtype=int))
    text = frame.to_csv(index=False)
    assert "only repeat the true class" in refusal(text, task="multiclass")
    named = evaluate(text, task="multiclass", columns={"y_pred": "prediction"})
    assert named.runs[0].score_kind is None
    perfect = frame.assign(prediction=frame.label).to_csv(index=False)
    assert_probabilities(evaluate(perfect, task="multiclass").runs[0], [0, 1, 2] * 2, np.eye(3).tolist() * 2)


def test_a_row_of_formulas_that_were_never_computed_is_not_taken_for_empty(evaluate, refusal):
    pd.DataFrame({"y_true": [0, "=1", 1], "y_score": [0.1, "=1/2", 0.8]}).to_excel("a.xlsx", index=False)
    assert "row 3, column 'y_true': is a formula with no saved result" in refusal(path="a.xlsx")
    FRAME.assign(remark="=1+1").to_excel("a.xlsx", index=False)
    assert_all_scores(evaluate(path="a.xlsx"))
