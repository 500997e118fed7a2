"""The data that the contract tests need. Each task defines it in tests/tasks/NAME/example.py."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

import askless
from askless.tasks.registry import TASK_PACKAGES


@dataclass(frozen=True)
class TaskExample:
    """A small pool with its ground truth.

    Attributes
    ----------
    items : polars.DataFrame
    options : dict
        For `Project.create`.
    get_true_answer : callable
    candidate_answers : list
        (question, answer) pairs about a few items, many of which contradict each other. The first
        two answer the same question.
    labels : tuple of str
        Two labels that can be merged, if the task has labels.
    rule_edits : list
        Edits that may set some of `candidate_answers` aside.
    """

    task_name: str
    items: object
    options: dict
    get_true_answer: Callable
    candidate_answers: list
    labels: tuple = ()
    rule_edits: list = field(default_factory=list)

    def create_project(self, path):
        return askless.Project.create(path, self.task_name, self.items, **self.options)


def load_example(task_name):
    return import_module(f"tasks.{task_name}.example").EXAMPLE


TASK_NAMES = list(TASK_PACKAGES)
