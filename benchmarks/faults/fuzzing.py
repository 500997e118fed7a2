"""Mutation fuzzing of the parsers, which may raise only `AsklessError`."""

import json
import random
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from askless import AsklessError, Project, Taxonomy
from benchmarks.processes import enter_temporary_directory
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

type Sample = tuple[str, str]
"""A file name, and valid content for it."""

TOKENS = [
    *"\"'()[]{},:;>|&*!#-\n\t \0é",
    *("null", "1e999", "-1", "true", "\\ud800", "[]", "{}", '""', " not ", " iff "),
]
RULES = [
    "a and b implies c or not 'd e'",
    "exactly one of (a, b, c) iff (a or b)",
    "r(x, y) implies a(x) and b(y)",
]
TAXONOMY_SAMPLES = [
    (
        "f.yaml",
        "labels:\n  a: {exclusive: yes, required: no, keywords: [k], children: [b, c]}\n"
        "  d: &x {also_under: a}\n  e: *x\n"
        "exclusive: [[b, c]]\ncategorical: [[a, d]]\nrules: [a implies not e]\n",
    ),
    ("f.csv", 'label,parent,exclusive,description\na,,yes,"x, y"\nb,a,no,\nc,a > b,,\n'),
    ("f.txt", "a > b > c\na > d\ne\n"),
]
_SPAN = {"start": 0, "end": 1, "label": "a", "labels": ["a"]}
_LABEL_STUDIO_RESULT = [{"value": _SPAN}, {"value": {"choices": ["a"], "taxonomy": [["b"]]}}]
_LABEL_STUDIO_TASK = {"data": {"text": "x y"}, "annotations": [{"result": _LABEL_STUDIO_RESULT}]}
_PRODIGY_TASK = {"text": "x y", "answer": "accept", "accept": ["a"], "options": [{"id": "a"}]}
IMPORT_SAMPLES = [
    ("f.json", json.dumps([_LABEL_STUDIO_TASK])),
    ("f.jsonl", json.dumps(_PRODIGY_TASK | {"spans": [_SPAN]})),
    ("f.jsonl", '{"text": "x y", "label": [[0, 1, "a"]]}\n{"text": "z", "label": ["b"]}'),
    ("f.json", '{"match": [[{"text": "x y"}, {"text": "z"}]], "distinct": []}'),
    ("f.xml", "<all><one><a>x</a> <b>y</b></one></all>"),
    ("f.csv", "text,label,a\nx y,a; b,x\nz,,\n"),
    (
        "f.tsv",
        "text\taskless_row\taskless_answers\n"
        'x y\t0\t[[{"kind": "WhichLabels", "item": 0}, ["a"]]]\n'
        'z\t1\t[[{"kind": "SameEntity", "left": 1, "right": 0}, true]]\n',
    ),
]


def fuzz_rules(settings: Settings) -> Rows:
    """Fuzz the rule parser and compiler."""

    def compile_rule(_: str, rule: str) -> None:
        Taxonomy(["a", "b", "c", "d e"], rules=[rule])

    return _fuzz_parser([("rule", rule) for rule in RULES], compile_rule, settings)


def fuzz_taxonomies(settings: Settings) -> Rows:
    """Fuzz the readers of taxonomy files."""

    def read_taxonomy(file_name: str, text: str) -> None:
        Path(file_name).write_text(text, encoding="utf-8")
        Taxonomy.read(file_name)

    with enter_temporary_directory():
        yield from _fuzz_parser(TAXONOMY_SAMPLES, read_taxonomy, settings)


def fuzz_imports(settings: Settings) -> Rows:
    """Fuzz the import of answers into a project of each task."""
    task_options = {
        "classify": {"taxonomy": Taxonomy(["a", "b"])},
        "dedupe": {},
        "segment": {"fields": ["a", "b"]},
    }
    with enter_temporary_directory(), ExitStack() as stack:
        projects = [
            stack.enter_context(Project.create(task_name, task_name, ["x y", "z"], **options))
            for task_name, options in task_options.items()
        ]

        def import_file(file_name: str, text: str) -> None:
            Path(file_name).write_text(text, encoding="utf-8")
            projects[len(text) % len(projects)].import_answers(file_name, replace=True)

        yield from _fuzz_parser(IMPORT_SAMPLES, import_file, settings)


def _fuzz_parser(
    samples: Sequence[Sample], parse_text: Callable[[str, str], None], settings: Settings
) -> Rows:
    """Count the outcomes. An input that raises another exception is printed to standard error."""
    yield Header(["Inputs", "Refused with an `AsklessError`", "Other exceptions"])
    rng, deadline = random.Random(0), time.monotonic() + settings.fuzz_seconds
    input_count = refusal_count = failure_count = 0
    while time.monotonic() < deadline:
        file_name, text = rng.choice(samples)
        for _ in range(rng.randint(1, 3)):
            text = _mutate_text(text, samples, rng)
        input_count += 1
        try:
            parse_text(file_name, text)
        except AsklessError:
            refusal_count += 1
        except Exception as error:
            failure_count += 1
            print(f"{file_name} with {text!r} raised {error!r}", file=sys.stderr)
    yield input_count, refusal_count, failure_count


def _mutate_text(text: str, samples: Sequence[Sample], rng: random.Random) -> str:
    """Replace up to 8 characters with a token, with part of another sample, or with nothing."""
    index, (_, other_text) = rng.randrange(len(text) + 1), rng.choice(samples)
    start = rng.randrange(len(other_text))
    excerpt = other_text[start : start + rng.randrange(12)]
    replacement = rng.choice([rng.choice(TOKENS), excerpt, ""])
    return text[:index] + replacement + text[index + rng.choice([0, 0, 1, 3, 8]) :]
