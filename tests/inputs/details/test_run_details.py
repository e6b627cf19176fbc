import hashlib

import pytest

from reportgen import InputError


@pytest.fixture
def read(evaluate):
    """The result of a run with these keys."""

    def read_run(files=None, **keys):
        runs = [{"name": "a", "predictions": "a.csv", **keys}]
        (run,) = evaluate("y_true,y_pred\n0,0\n1,1\n", files=files, runs=runs).runs
        return run

    return read_run


def curves(read, text):
    run = read({"log.csv": text}, training_log="log.csv")
    return {name: (line.x, line.y) for name, line in run.training_log.items()}


def importances(read, text):
    run = read({"top.csv": text}, interpretability={"importances": "top.csv"})
    return [(item.feature, item.importance) for item in run.importances]


def test_params_are_the_same_inline_in_yaml_and_in_json(read):
    files = {
        "p.yaml": "net:\n  layers: !!python/tuple [8, 4]\n  opt: {lr: 0.1}\nfill: nan\nextra: {}\n",
        "p.json": '\ufeff{\n\t"net": {"layers": [8, 4], "opt": {"lr": 0.1}}, "fill": NaN, "extra": {}}',
    }
    inline = {"net": {"layers": (8, 4), "opt": {"lr": 0.1}}, "fill": float("nan"), "extra": {}}
    for params in (inline, "p.yaml", "p.json"):
        run = read(files, params=params)
        assert run.params == {"net.layers": [8, 4], "net.opt.lr": 0.1, "fill": "nan", "extra": {}}


def test_a_file_is_fingerprinted(read):
    _, source = read({"p.yaml": "a: 1"}, params="p.yaml").sources
    assert (source.path, source.role, source.sha256) == (
        "p.yaml",
        "params",
        hashlib.sha256(b"a: 1").hexdigest(),
    )


@pytest.mark.parametrize(
    "text",
    [
        "step,loss\n1,0.5\n2,0.25\n",
        "loss;Epoch\r\n0,25;2\r\n0,5;1\r\n",
        "step;loss;phase\n1;0,5;warm\n2;0,25;\n",
        ",loss\n1,0.5\n2,0.25\n",
        "trees,loss\n1,0.5\n2,0.25\n",
        "time,epoch,step,loss,unused\n10:01,0,1,0.5,\n10:02,0,2,0.9,\n10:07,0,2,0.25,\n10:08,1,3,inf,\n",
    ],
)
def test_logs_as_tools_write_them(read, text):
    assert curves(read, text) == {"loss": ([1, 2], [0.5, 0.25])}


def test_series_may_be_logged_at_different_steps(read):
    found = curves(read, "step,train,val\n1,0.5,\n2,0.4,\n2,,0.6\n")
    assert found == {"train": ([1, 2], [0.5, 0.4]), "val": ([2], [0.6])}


def test_the_options_for_reading_the_predictions_do_not_apply_to_the_log(read):
    files = {"a.csv": "A title\ny_true:y_pred\n0:0\n1:1\n", "log.csv": "step,loss\n1,0.5\n"}
    run = read(files, training_log="log.csv", read={"skip_rows": 1, "separator": ":"})
    assert run.training_log["loss"].y == [0.5]


def test_a_long_log_is_thinned_and_keeps_its_ends_and_spikes(read):
    rows = [f"{step},{ {7777: 99, 12345: -5}.get(step, 1 + step % 3) }" for step in range(20_000)]
    x, y = curves(read, "\n".join(["step,loss", *rows]))["loss"]
    assert len(x) <= 302
    assert x == sorted(set(x))
    assert {(0, 1), (7777, 99), (12345, -5), (19_999, 2)} <= set(zip(x, y, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "feature,importance\nage,0.1\nincome,-0.4\n",
        ",0\nage,0.1\nincome,-0.4\n",
        ",Column,Weight\n0,age,0.1\n1,income,-0.4\n",
        "term,estimate,std.error\nage,0.1,9\nincome,-0.4,1\n",
    ],
)
def test_importances_are_ranked_by_size(read, text):
    assert importances(read, text) == [("income", -0.4), ("age", 0.1)]


def test_only_the_top_importances_are_kept(read):
    found = importances(read, "feature,importance\n" + "".join(f"{n},{n}\n" for n in range(100)))
    assert found == [(str(n), n) for n in range(99, 79, -1)]


@pytest.mark.parametrize(
    ("reader", "text", "says"),
    [
        (curves, "loss,accuracy\n0.5,0.7\n0.4,0.8\n", "no step column"),
        (curves, "step,loss\n1,0.5\n2,oops\n", "row 2, column 'loss': 'oops' is not a number"),
        (
            curves,
            "step,split,loss\n1,train,0.5\n1,val,0.6\n2,train,0.4\n2,val,0.5\n",
            "told apart by 'split'",
        ),
        (curves, "step,note\n1,a\n2,b\n", "no numbers"),
        (importances, "feature,a,b\nage,1,2\n", "`feature` and `importance`"),
        (importances, "feature,importance\nage,1\nsex,\n", "row 2, column 'importance'"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(read, reader, text, says):
    with pytest.raises(InputError, match=says):
        reader(read, text)


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("p.json", "{'a': 1}", "not valid JSON"),
        ("p.json", "[" * 100_000, "not valid JSON"),
        ("p.yaml", "- a", "holds no parameters"),
        ("p.yaml", "a: 1\na: 2", "line 2: the key 'a' is repeated"),
        ("p.yaml", "a.b: 1\na: {b: 2}", "both nested and with dots"),
    ],
    ids=lambda value: value[:20],
)
def test_faulty_params_are_refused(read, name, text, says):
    with pytest.raises(InputError, match=says):
        read({name: text}, params=name)


def test_every_missing_file_is_named_at_once(read):
    with pytest.raises(InputError) as caught:
        read(params="p.yaml", training_log="log.csv", interpretability={"importances": "top.csv"})
    assert [problem.split(":")[0] for problem in caught.value.problems] == ["p.yaml", "log.csv", "top.csv"]
