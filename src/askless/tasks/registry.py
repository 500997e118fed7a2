"""The table of tasks. A new task adds its package here, and edits no other file.

The package of a task holds:

- `__init__.py`, which imports nothing heavy. Its `EXPORTS` maps each name that it adds to the
  `askless` namespace to the module that defines it.
- `task.py`, whose `TASK` is the subclass of `Task`.
- `predictor.py`, which defines or imports every type that its model files store.
- `cli.py`, with its commands and terminal prompt, and `static/task.js`, with its cards.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from askless.core.errors import lookup_option
from askless.core.extras import explain_missing_extras

if TYPE_CHECKING:  # Makes each task's `EXPORTS` visible to type checkers.
    from askless.tasks.classify import *  # noqa: F403
    from askless.tasks.dedupe import *  # noqa: F403
    from askless.tasks.entities import *  # noqa: F403
    from askless.tasks.pages import *  # noqa: F403
    from askless.tasks.segment import *  # noqa: F403

TASK_PACKAGES = {
    "classify": "askless.tasks.classify",
    "dedupe": "askless.tasks.dedupe",
    "entities": "askless.tasks.entities",
    "segment": "askless.tasks.segment",
    "pages": "askless.tasks.pages",
}


def import_task_module(task_name: str, module_name: str) -> ModuleType:
    """Import one module of a task, so that no task waits for the libraries of another."""
    with explain_missing_extras():
        return import_module(f"{lookup_option('task', task_name, TASK_PACKAGES)}.{module_name}")


def import_stored_types(tag_prefix: str) -> None:
    """Register the stored types of the task named `tag_prefix`, if there is such a task."""
    if tag_prefix in TASK_PACKAGES:
        import_task_module(tag_prefix, "predictor")


def list_task_exports() -> dict[str, str]:
    """Return the defining module of each name that a task adds to the `askless` namespace."""
    return {
        name: module_name
        for package in TASK_PACKAGES.values()
        for name, module_name in import_module(package).EXPORTS.items()
    }
