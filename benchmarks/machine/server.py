"""One run of `askless annotate` against the real server at `--endpoint`."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from askless import Project, Taxonomy
from benchmarks.datasets import load_classify_dataset
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

DOMAIN = "banking"
ANSWER_COUNT = 15
CALL_COUNT = 60
TIMEOUT_SECONDS = 300


def measure_server(settings: Settings) -> Rows:
    """Label one domain of clinc150: 15 answers, the server's labels, and 15 more answers."""
    dataset = load_classify_dataset(settings.data_directory, "clinc150", shuffle=True)
    leaves = dataset.taxonomy.get_children(DOMAIN)
    truth = dataset.truth[:, [dataset.taxonomy.get_label_index(leaf) for leaf in leaves]]
    rows = np.flatnonzero(truth.any(axis=1))
    answers = [{leaves[index]} for index in truth[rows].argmax(axis=1)]
    taxonomy = Taxonomy(leaves, categorical=[leaves])
    with (
        TemporaryDirectory() as directory,
        Project.create(
            Path(directory, "p"), "classify", dataset.pool[rows], taxonomy=taxonomy
        ) as project,
    ):

        def answer_questions() -> None:
            for _ in range(ANSWER_COUNT):
                question = project.learner().ask()
                project.teach(question, answers[question.item])

        answer_questions()
        options = ["--endpoint", settings.endpoint, "--model", "server", "--concurrency", "2"]
        options += ["--max-calls", str(CALL_COUNT), "--timeout", str(TIMEOUT_SECONDS)]
        command = [sys.executable, "-m", "askless", "annotate", project.path, *options]
        subprocess.run(command, stdout=sys.stderr, check=True)
        answer_questions()
        learner = project.learner()
    labels = learner.machine_labels.get("server", {})
    right_count = sum(answer == answers[question.item] for question, answer in labels.items())
    accuracies = [
        np.mean([left == right for left, right in zip(entry.predict(), answers, strict=True)])
        for entry in (learner.without_machine_labels(), learner)
    ]
    yield Header(["Calls", "Valid replies", "Right", "Pool accuracy without them", "With them"])
    yield CALL_COUNT, len(labels), right_count, *(f"{accuracy:.3f}" for accuracy in accuracies)
