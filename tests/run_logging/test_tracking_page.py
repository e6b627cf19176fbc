"""The examples of the docs, run as a reader would."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from doc_pages import ROOT, code_blocks
from logged_data import P, X, Y, value
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import reportgen


def run_in_shell(command):
    command = command.strip().replace("reportgen", f'"{sys.executable}" -m reportgen', 1)
    subprocess.run(f"{command} --format json --out out", shell=True, check=True, capture_output=True)
    return reportgen.load("out/results.json")


def test_from_a_training_loop_to_a_report():
    page = (ROOT / "docs/tracking.md").read_text(encoding="utf-8")
    variables, reports = {}, []
    for language, code in code_blocks(page):
        if language == "python":
            exec(code, variables)
        elif language == "yaml":
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
        else:
            reports.append(run_in_shell(code))
    compared, built, swept = reports
    deepest = compared.run("depth_8")
    scores = variables["model"].predict_proba(variables["X_test"])[:, 1]
    assert value(compared, "depth_8") == pytest.approx(roc_auc_score(variables["y_test"], scores))
    assert (deepest.params["max_depth"], len(deepest.slices)) == (8, 2)
    assert built.passed and built.run("candidate").params["max_depth"] == 4
    assert {parameter.name for parameter in swept.sweep.parameters} == {"max_depth", "min_samples_leaf"}


def test_the_readmes_example():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (code,) = [code for _, code in code_blocks(readme) if "reportgen.log(" in code]
    exec(code, {"y_test": Y, "X_test": X, "model": LogisticRegression().fit(X, Y), "scores": P})
    results = run_in_shell(re.search(r"`(reportgen compare runs/.*?)`", readme)[1])
    assert [run.name for run in results.runs] == ["boosting", "network"]
    assert value(results, "network") == pytest.approx(roc_auc_score(Y, P))
