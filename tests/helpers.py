"""Generated support tickets, and functions that run the command line."""

import random
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

import askless
from askless.cli.main import main

TOPICS = {
    "refund": "refund money back returned reimburse",
    "invoice": "invoice receipt statement vat copy",
    "password": "password reset forgot locked credentials",
    "signup": "signup register account welcome create",
    "delivery": "delivery parcel courier late tracking",
}
PARENTS = {"billing": None, "login": None, "delivery": None} | {
    "refund": "billing",
    "invoice": "billing",
    "password": "login",
    "signup": "login",
}
STOP_WORDS = "please help today my the with about again urgent thanks hello order team"


def build_taxonomy(**options):
    groups = [["billing", "login", "delivery"], ["refund", "invoice"], ["password", "signup"]]
    return askless.Taxonomy(PARENTS, groups, **options)


def generate_tickets(size=240, seed=0):
    """Return distinct texts, and the leaf label of each."""
    rng, leaves = random.Random(seed), {}
    while len(leaves) < size:
        topic = list(TOPICS)[len(leaves) % len(TOPICS)]
        words = rng.sample(TOPICS[topic].split(), 2) + rng.sample(STOP_WORDS.split(), 4)
        leaves.setdefault(" ".join(rng.sample(words, 6)), topic)
    return list(leaves), list(leaves.values())


def create_oracle(leaves):
    def get_answer(question):
        labels = {leaves[question.item], PARENTS[leaves[question.item]]} - {None}
        return question.label in labels if isinstance(question, askless.HasLabel) else labels

    return get_answer


def compute_accuracy(model):
    texts, leaves = generate_tickets(100, seed=1)
    predictions = model.predict(texts)
    return sum(leaf in labels for leaf, labels in zip(leaves, predictions, strict=True)) / 100


def run_askless(arguments, fails, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["askless", *map(str, arguments)])
    with pytest.raises(SystemExit) as exit_info:
        main()
    captured = capsys.readouterr()
    assert bool(exit_info.value.code) == fails, captured.err
    return captured.err if fails else captured.out


@contextmanager
def run_server(path, *options):
    """Start `askless label` on a free loopback port, and yield its process and URL."""
    command = [
        sys.executable,
        "-m",
        "askless",
        "label",
        path,
        "--no-browser",
        "--port",
        "0",
        *options,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.kill()
