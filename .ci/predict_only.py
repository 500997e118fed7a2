"""Check the predict-only install.

`prepare` runs in a full install and saves two models. `check` runs in the predict-only one.
"""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from urllib.request import Request

from installed import EXECUTABLE, fetch_url

import askless
from askless.prediction.pipeline import PredictionPipeline

CHECKOUT = Path(__file__).parents[1]
MAX_SIZE_MB = 549
"""Two thirds of the 824 MB of release 0.1.0."""
TRAINING_MODULES = ("jax", "matplotlib", "numba", "optax", "sklearn", "torch")
TEXTS = ["refund my order", "refund the fee", "reset my password", "reset the login"]


def prepare_models() -> None:
    shutil.copytree(CHECKOUT / "tests/encoders/models/bert", "encoder")
    learner = askless.Classifier(TEXTS, askless.Taxonomy(["refund", "login"]), features="encoder")
    learner.teach(askless.WhichLabels(0), {"refund"})
    learner.teach(askless.WhichLabels(2), {"login"})
    PredictionPipeline(learner.trained()).save("bundle.model", bundle=True)
    Path("expected.json").write_text(json.dumps(["; ".join(s) for s in learner.predict(TEXTS)]))
    shutil.rmtree("encoder")
    shutil.copy(CHECKOUT / "tests/fixtures/format2/hmm.model", "segment.model")


def check_server(expected_labels: list[str]) -> None:
    command = [EXECUTABLE, "serve", "bundle.model", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            body = json.dumps({"rows": [{"text": text} for text in TEXTS]}).encode()
            predictions = json.loads(fetch_url(Request(f"{address}/predict", body)))["predictions"]
            assert [row["askless_labels"] for row in predictions] == expected_labels, predictions
            assert b"swagger" in fetch_url(f"{address}/docs")
        finally:
            server.terminate()


def check_install() -> None:
    assert not any(map(find_spec, TRAINING_MODULES))
    paths = Path(sysconfig.get_path("purelib")).rglob("*")
    size_mb = sum(path.stat().st_size for path in paths if path.suffix != ".pyc") / 2**20
    assert size_mb < MAX_SIZE_MB, size_mb
    check_server(json.loads(Path("expected.json").read_text()))
    Path("texts.txt").write_text("\n".join(TEXTS))
    subprocess.run([EXECUTABLE, "predict", "bundle.model", "texts.txt", "out.csv"], check=True)
    command = [EXECUTABLE, "predict", "segment.model", "texts.txt", "out.csv"]
    error = subprocess.run(command, capture_output=True, text=True).stderr
    assert error.endswith("pip install numba\n"), error
    print(f"The predict-only install works, and takes {size_mb:.0f} MB without bytecode")


if __name__ == "__main__":
    {"prepare": prepare_models, "check": check_install}[sys.argv[1]]()
