"""The worst rows: which they are, what is shown of them, and where they never go."""

import numpy as np
import pandas as pd
import pytest
import yaml
from engine_data import CLASSES, compare, predictions
from report_reading import Page, Pdf

import reportgen
from reportgen.cli import main


def ids(rows):
    return [row.id for row in rows]


def with_ids(frame):
    return frame.assign(id=[f"r{row:03}" for row in range(len(frame))])


def losses_of(task, frame):
    if task == "regression":
        return (frame.y_pred - frame.y_true).abs()
    if task == "binary":
        return -np.log(frame.y_score.where(frame.y_true == 1, 1 - frame.y_score))
    matrix = frame[[f"proba_{k}" for k in range(CLASSES)]].to_numpy()
    return pd.Series(-np.log(matrix[frame.index, frame.y_true]))


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_the_rows_with_the_highest_loss_come_first(task):
    frame = with_ids(predictions(task))
    expected = losses_of(task, frame).nlargest(5)
    rows = compare(task, frame, worst_rows={"count": 5, "show": "g"}).run("a").worst_rows
    assert ids(rows) == frame.id[expected.index].tolist()
    assert [row.loss for row in rows] == pytest.approx(expected.tolist())
    assert [row.shown["g"] for row in rows] == frame.g[expected.index].astype(str).tolist()
    assert [float(row.y_true) for row in rows] == frame.y_true[expected.index].tolist()


def test_no_row_is_listed_by_default():
    results = compare("binary", predictions("binary"), predictions("binary", model=1))
    assert results.shared_mistakes is None and not any(run.worst_rows for run in results.runs)


def test_with_labels_only_the_wrong_rows_are_listed_by_id_whatever_the_order():
    frame = with_ids(pd.DataFrame({"y_true": [0, 1] * 5, "y_pred": [0, 0, 1, 1, 0, 0, 0, 1, 1, 1]}))
    assert ids(compare("binary", frame[::-1], worst_rows=3).run("a").worst_rows) == ["r001", "r002", "r005"]
    assert len(compare("binary", frame, worst_rows=9).run("a").worst_rows) == 4


def test_raw_scores_go_by_the_share_of_the_other_class_that_is_misranked():
    frame = with_ids(pd.DataFrame({"y_true": [1, 0, 0, 0, 1, 0, 1], "y_score": [10, 20, 30, 40, 50, 50, 70]}))
    rows = compare("binary", frame, score_kind="raw", worst_rows=3).run("a").worst_rows
    assert [(row.id, row.loss) for row in rows] == [
        ("r000", 1),
        ("r005", 0.5),
        ("r001", pytest.approx(1 / 3)),
    ]
    assert rows[0].y_pred is None


def test_raw_scores_of_many_classes_go_by_the_gap_to_the_top_score():
    frame = pd.DataFrame(
        {"y_true": [0, 1, 2], "proba_0": [5, 9, 4], "proba_1": [1, 2, 3], "proba_2": [0, 0, 2]}
    )
    rows = compare("multiclass", with_ids(frame), score_kind="raw", worst_rows=3).run("a").worst_rows
    assert [(row.id, row.loss) for row in rows] == [("r001", 7), ("r002", 2)]


def test_with_no_ids_a_row_has_its_number_in_the_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("split,y_true,y_pred\ntrain,1.5,9\ntest,2,3\ntest,,3\ntest,4,7\n")
    results = compare("regression", path, where={"split": "test"}, missing="drop", worst_rows=5)
    assert ids(results.run("a").worst_rows) == ["4", "2"]


def test_a_row_of_repeated_cross_validation_is_listed_once():
    frame = with_ids(pd.DataFrame({"y_true": np.arange(6.0), "fold": [0, 1] * 3}))
    copies = [frame.assign(again=again, y_pred=frame.y_true * (2 + again)) for again in range(2)]
    columns = {"fold": "fold", "repetition": "again"}
    rows = compare("regression", pd.concat(copies, ignore_index=True), columns=columns, worst_rows=4)
    assert [(row.id, row.loss) for row in rows.run("a").worst_rows] == [
        ("r005", 10),
        ("r004", 8),
        ("r003", 6),
        ("r002", 4),
    ]


def test_shared_mistakes_are_confident_in_every_run_and_columns_come_from_any_file():
    truth = with_ids(pd.DataFrame({"y_true": [1, 1, 0, 0, 1, 0]}))
    first = truth.assign(y_score=[0.02, 0.05, 0.95, 0.7, 0.9, 0.1])
    second = truth.assign(y_score=[0.01, 0.3, 0.9, 0.99, 0.9, 0.1], note=list("uvwxyz"))[::-1]
    shared = compare("binary", first, second, worst_rows={"show": ["note"]}).shared_mistakes
    assert shared.rows == 2
    assert [(row.id, row.shown["note"]) for row in shared.worst_rows] == [("r000", "u"), ("r002", "w")]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        (-1, "must be at least 0"),
        ({"count": 101}, "must be at most 100"),
        (2.5, "a whole number"),
        ({"show": ["notes"]}, "no column 'notes', which `worst_rows.show` names.*Did you mean 'note'"),
        ({"show": ["note"]}, "has other values than in"),
        ({"show": list("abcdefghijk")}, "the limit is 10 columns"),
    ],
)
def test_bad_settings_are_refused(setting, message):
    frame = predictions("binary")
    with pytest.raises(reportgen.InputError, match=message):
        compare("binary", frame.assign(note="x"), frame.assign(note="y"), worst_rows=setting)


def test_cells_stay_text():
    notes = ["<script>alert(1)</script>", "bell\x07 \u202edrawkcab", "W" * 100_000, "שלום\u200f"]
    frame = pd.DataFrame({"y_true": [1.0, 2, 3, 4], "y_pred": [9.0, 8, 7, 6], "note": notes})
    results = compare("regression", frame, worst_rows={"show": "note"})
    shown = [row[-1] for row in Page(results).rows("Worst rows of a")[1:]]
    assert shown == [notes[0], r"bell\x07 \u202edrawkcab", "W" * 199 + "…", notes[3]]
    assert len(results.run("a").worst_rows[2].shown["note"]) == 500
    pdf = Pdf(results)
    assert notes[0] in pdf.text and pdf.narrowest_right_margin_mm() > 10


def test_rows_reach_the_report_but_no_summary_history_or_terminal(tmp_path, capfd):
    for model, name in enumerate("ab"):
        frame = with_ids(predictions("binary", model=model))
        frame.assign(id="private-" + frame.id, note="private note").to_csv(tmp_path / f"{name}.csv")
    config = {
        "task": "binary",
        "worst_rows": {"show": ["note"]},
        "gates": [{"metric": "roc_auc", "min": 0.5}],
        "runs": [{"name": name, "predictions": f"{name}.csv"} for name in "ab"],
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    out, history = tmp_path / "out", tmp_path / "history"
    arguments = ["--out", str(out), "--history", str(history), "--format", "html,json,md,junit"]
    assert main(["build", str(tmp_path / "config.yaml"), *arguments]) == 0
    files = [path for folder in (out, history) for path in folder.rglob("*") if path.is_file()]
    assert len(files) >= 5
    assert {path.name for path in files if b"private" in path.read_bytes()} == {"report.html", "results.json"}
    assert "private" not in "".join(capfd.readouterr())


def test_worst_rows_that_every_run_shares_are_listed_once(tmp_path):
    frame = pd.DataFrame({"y_true": [0, 1, 0, 1], "y_score": [0.99, 0.02, 0.2, 0.7]})
    results = reportgen.compare({"a": frame, "b": frame}, task="binary", worst_rows=2)
    (path,) = reportgen.write(results, tmp_path, "html")
    page, listed = path.read_text(), results.shared_mistakes.run
    assert f"also the worst rows of {listed}" in page
    assert [f"Worst rows of {run}" in page for run in "ab"] == [run != listed for run in "ab"]
