"""A small experiment on disk."""

import json

import yaml


def write_run(path, wrong, rows=100, first_id=0):
    """Alternating labels, of which the first `wrong` are predicted wrong."""
    lines = [f"row{first_id + i},{i % 2},{(i + (i < wrong)) % 2},{'ew'[i * 2 // rows]}" for i in range(rows)]
    path.write_text("\n".join(["id,y_true,y_pred,region", *lines]) + "\n")


def write_config(folder, stem="nightly", runs=("model",), **settings):
    config = {
        "task": "binary",
        "primary_metric": "accuracy",
        "runs": [{"name": n, "predictions": f"{n}.csv"} for n in runs],
    }
    path = folder / f"{stem}.yaml"
    path.write_text(yaml.safe_dump(config | settings))
    return str(path)


def read_results(folder):
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))
