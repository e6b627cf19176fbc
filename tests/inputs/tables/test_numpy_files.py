import io
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from expected_rows import assert_probabilities, assert_scores, assert_values, confusion

import reportgen

Y_TRUE, Y_SCORE = np.array([0, 0, 1, 1]), np.array([0.125, 0.5, 0.375, 0.75])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("true_type", [bool, "u1", ">i4", "f2", str, bytes])
def test_each_array_is_a_column(save, true_type, evaluate):
    save("a.npz", y_true=Y_TRUE.astype(true_type), y_proba=np.asfortranarray(np.c_[1 - Y_SCORE, Y_SCORE]))
    assert_scores(evaluate(path="a.npz").runs[0], Y_TRUE, Y_SCORE)


@pytest.mark.parametrize("score_type", ["f2", "f4", ">f8", np.longdouble])
def test_arrays_that_are_not_used_may_be_anything(score_type, evaluate):
    others = {
        "seed": 7,
        "images": np.zeros((4, 2, 2)),
        "classes": [0, 1],
        "notes": {"a": 1},
        "z": 1j * Y_SCORE,
    }
    np.savez("a.npz", **others, y_true=Y_TRUE, y_score=Y_SCORE.astype(score_type))
    assert_scores(evaluate(path="a.npz").runs[0], Y_TRUE, Y_SCORE)


def test_arrays_pair_filter_and_slice_as_other_columns_do(evaluate):
    days = np.arange("2025-01-01", "2025-01-05", dtype="M8[D]")
    np.savez("a.npz", id=days[::-1], y_pred=[9, 3, 2, 4], split=list("xttt"), site=list("nnss"))
    truth = "id,y_true\n2025-01-01,1\n2025-01-02,2\n2025-01-03,4\n"
    settings = {"files": {"t.csv": truth}, "truth": "t.csv", "where": {"split": "t"}, "slices": ["site"]}
    (run,) = evaluate(task="regression", path="a.npz", **settings).runs
    assert_values(run, [1, 2, 4], [4, 2, 3])
    assert [(part.value, part.rows) for part in run.slices] == [("n", 1), ("s", 2)]


def test_a_npy_takes_a_name_for_each_column_or_is_structured(evaluate):
    np.save("a.npy", np.c_[Y_TRUE, Y_SCORE])
    assert_scores(evaluate(path="a.npy", read={"names": ["y_true", "y_score"]}).runs[0], Y_TRUE, Y_SCORE)
    np.save("b.npy", np.array([("a", "a"), ("b", "a")], dtype=[("y_true", "U1"), ("y_pred", "U1")]))
    assert confusion(evaluate(task="multiclass", path="b.npy").runs[0]) == {("a", "a"): 1, ("b", "a"): 1}


def test_a_long_npy_of_lists_against_a_npy_of_true_values(evaluate):
    rng = np.random.default_rng(0)
    true, probabilities = rng.integers(3, size=4100), rng.dirichlet([2, 2, 2], 4100)
    np.save("t.npy", true)
    np.save("a.npy", probabilities)
    runs = [{"name": "a", "predictions": "a.npy", "read": {"names": "y_proba"}}]
    results = evaluate(
        task="multiclass", runs=runs, truth="t.npy", read={"names": "y_true"}, align="position"
    )
    assert_probabilities(results.runs[0], true, probabilities)


class LeavesAMark:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_a_pickle_is_never_opened(evaluate, refusal):
    objects = np.array([LeavesAMark()] * 4)
    np.savez("a.npz", y_true=objects, y_score=Y_SCORE)
    np.savez("b.npz", y_true=Y_TRUE, y_score=Y_SCORE, user_id=objects, model=objects)
    np.save("c.npy", objects)
    assert "a.npz, array 'y_true': holds Python objects" in refusal(path="a.npz")
    assert_scores(evaluate(path="b.npz").runs[0], Y_TRUE, Y_SCORE)
    assert "c.npy: holds Python objects" in refusal(path="c.npy", read={"names": "y_true"})
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    ("y_score", "says"),
    [
        (Y_SCORE[:3], "array 'y_score': has 3 rows, but 'y_true' has 4"),
        (np.zeros((4, 2, 2)), "array 'y_score': has the shape (4, 2, 2)"),
        (0.5, "array 'y_score': has the shape ()"),
        (np.zeros((4, 0)), "array 'y_score': is empty"),
        (1j * Y_SCORE, "array 'y_score': holds 'complex128' values"),
        ([0.1, np.nan, 0.3, 0.4], "a.npz, row 2, column 'y_score': the value is missing"),
    ],
)
def test_an_array_that_is_no_column_is_refused_by_name(y_score, says, refusal):
    np.savez("a.npz", y_true=Y_TRUE, y_score=y_score)
    assert says in refusal(path="a.npz")


def test_a_npy_needs_names_that_fit(refusal):
    np.save("a.npy", np.zeros((4, 3)))
    assert "3 columns, and read.names gives no names" in refusal(path="a.npy")
    assert "read.names gives 2 names" in refusal(path="a.npy", read={"names": ["y_true", "y_pred"]})


def test_a_damaged_header_is_refused_or_changes_nothing_else(evaluate):
    np.savez("good.npz", y_true=Y_TRUE, y_score=Y_SCORE)
    np.save("good.npy", np.c_[Y_TRUE, Y_SCORE])
    rng = np.random.default_rng(0)
    for suffix, start, end in (("npy", 6, 72), ("npz", 0, 600)):
        for at in rng.integers(start, end, 40):
            content = bytearray(Path(f"good.{suffix}").read_bytes())
            content[at % len(content)] = rng.choice(list(b"\0\x03\xff-,('[O"))
            files = {f"a.{suffix}": bytes(content)}
            with suppress(reportgen.DataError):
                results = evaluate(files=files, path=f"a.{suffix}", read={"names": ["y_true", "y_score"]})
                assert_scores(results.runs[0], Y_TRUE, Y_SCORE)


def test_past_the_limits_nothing_is_loaded(refusal):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (2**40, 2)}
    )
    assert "limit of 8 GiB" in refusal(files={"a.npy": header.getvalue()}, path="a.npy")
    with zipfile.ZipFile("a.npz", "w") as archive:
        for number in range(10_001):
            archive.writestr(f"{number}.npy", b"")
    assert "more than 10,000 arrays" in refusal(path="a.npz")


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_a_truncated_file_is_refused(name, refusal):
    np.save("a.npy", np.c_[Y_TRUE, Y_SCORE])
    np.savez("a.npz", y_true=Y_TRUE, y_score=Y_SCORE)
    content = Path(name).read_bytes()
    for size in (0, 5, 40, len(content) - 1):
        message = refusal(files={name: content[:size]}, path=name, read={"names": ["y_true", "y_score"]})
        assert f"{name}: cannot be read as" in message
