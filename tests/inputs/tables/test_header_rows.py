"""Files with no header, and with a header of several rows."""

import io

import openpyxl
import pytest
from expected_rows import assert_values, confusion

APART = {"truth": "t.txt", "align": "position"}
TREES = "oak\toak\npine\tpine\nyew\toak\n" * 4
TREE_COUNTS = {("oak", "oak"): 4, ("pine", "pine"): 4, ("yew", "oak"): 4}


def _workbook(rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("task", "true", "predicted"),
    [
        ("regression", "40.0\n3.0\n5.0\n", "20.0\n4.0\n4.5\n"),
        ("regression", "id_1,40\nid_2,3\n", "id_1,20\nid_2,4\n"),
        ("regression", "a,40\nb,3\n", "a,20\nb,4\n"),
        ("binary", "0\n1\n1\n0\n", "0\n1\n0\n0\n"),
        ("binary", "True\nFalse\nTrue\n", "True\nFalse\nTrue\n"),
        ("multiclass", "emu\ncat\ndog\ncat\n", "cat\ncat\ndog\ndog\n"),
    ],
)
def test_a_file_with_no_header_is_refused(refusal, task, true, predicted):
    assert "read.names" in refusal(predicted, files={"t.txt": true}, task=task, **APART)


def test_a_sheet_with_no_header(evaluate, refusal):
    files = {"t.xlsx": _workbook([[40], [3]]), "p.xlsx": _workbook([[20], [4]])}
    settings = {"files": files, "task": "regression", "truth": "t.xlsx", "align": "position"}
    assert "no header" in refusal(path="p.xlsx", **settings)
    runs = [{"name": "a", "predictions": "p.xlsx", "read": {"names": "y_pred"}}]
    assert_values(evaluate(runs=runs, read={"names": "y_true"}, **settings).runs[0], [40, 3], [20, 4])


@pytest.mark.parametrize(
    "text",
    ["4,2.5\n3,1\n", "\ufeff4,2.5\r\n3,1\r\n", "4;2,5\n3;1\n", "\n4\t2.5\n\n3\t1\n", " 4  2.5\n 3  1\n"],
)
def test_names_stand_for_the_header(evaluate, text):
    results = evaluate(text, task="regression", read={"names": ["y_true", "y_pred"]})
    assert_values(results.runs[0], [4, 3], [2.5, 1])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2,3\n4,5,6\n", "line 1: has 3 cells"),
        ("a,b\n1,2\n", "line 1: looks like a header"),
        ("1,2\n3,4\n5,6\n7,x\n", "line 4, column 'y_pred'"),
    ],
)
def test_names_that_do_not_fit(refusal, text, words):
    assert words in refusal(text, task="regression", read={"names": ["y_true", "y_pred"]})


@pytest.mark.parametrize(
    ("true", "predicted", "settings"),
    [
        ("0\n4\n3\n", "0\n2.5\n1.5\n", {}),  # as pandas writes a Series with no name
        ("price\n4\n3\n", "guess\n2.5\n1.5\n", {}),
        ("y_true\n4\n3\n", "2024\n2.5\n1.5\n", {}),
        ("1\n4\n3\n", "2\n2.5\n1.5\n", {"columns": {"y_true": "1", "y_pred": "2"}}),
    ],
)
def test_odd_headers_still_read(evaluate, true, predicted, settings):
    results = evaluate(predicted, files={"t.txt": true}, task="regression", **APART, **settings)
    assert_values(results.runs[0], [4, 3], [2.5, 1.5])


@pytest.mark.parametrize(
    "rows", ["oak pine yew\toak pine yew\nclass\tmeta\n", "d\td\nc\n", "discrete\tstring\n\t\n"]
)
def test_oranges_types_and_flags_are_passed_over(evaluate, rows):
    text = f"y_true\ty_pred\n{rows}{TREES}"
    assert confusion(evaluate(text, task="multiclass").runs[0]) == TREE_COUNTS
    sheet = {"a.xlsx": _workbook([line.split("\t") for line in text.splitlines()])}
    assert confusion(evaluate(files=sheet, path="a.xlsx", task="multiclass").runs[0]) == TREE_COUNTS


@pytest.mark.parametrize(
    "rows", ["d,d\nc,c\na,b\n", "text,time\nclass,meta\ntext,text\n", "elm,ash\n" + "oak,oak\n" * 20]
)
def test_classes_that_only_look_like_annotations_are_kept(evaluate, rows):
    assert evaluate(f"y_true,y_pred\n{rows}", task="multiclass").runs[0].rows == rows.count("\n")


@pytest.mark.parametrize("row", ["<chr>\t<chr>", "string\tstring", "True class\tPredicted class"])
def test_a_second_row_of_the_header_is_refused(refusal, row):
    message = refusal(f"y_true\ty_pred\n{row}\n{TREES}{TREES}", task="multiclass")
    assert "line 2: seems to be a second row of the header" in message
