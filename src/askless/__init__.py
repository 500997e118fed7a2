"""A working model from the fewest human answers."""

from importlib import import_module
from typing import TYPE_CHECKING

from askless.core.errors import AsklessError as AsklessError
from askless.core.errors import Contradiction as Contradiction
from askless.core.errors import EncoderError as EncoderError
from askless.core.errors import InputError as InputError
from askless.core.errors import ProjectError as ProjectError
from askless.core.errors import TaxonomyError as TaxonomyError
from askless.core.extras import explain_missing_extras
from askless.tasks.registry import list_task_exports

if TYPE_CHECKING:
    from askless.core.spans import Span as Span
    from askless.encoders.registry import register_encoder as register_encoder
    from askless.loading import load as load
    from askless.project.project import Project as Project
    from askless.tasks.registry import *  # noqa: F403
    from askless.taxonomy.taxonomy import Taxonomy as Taxonomy
else:
    # Names are imported on first use, so that the command line starts without NumPy.
    _DEFINING_MODULES = {
        "Project": "askless.project.project",
        "Span": "askless.core.spans",
        "Taxonomy": "askless.taxonomy.taxonomy",
        "load": "askless.loading",
        "register_encoder": "askless.encoders.registry",
        **list_task_exports(),
    }
    _ERRORS = (AsklessError, Contradiction, EncoderError, InputError, ProjectError, TaxonomyError)
    __all__ = sorted([*_DEFINING_MODULES, *(error.__name__ for error in _ERRORS)])

    def __getattr__(name: str) -> object:
        if name == "estimators":
            return import_module("askless.estimators")
        if name not in _DEFINING_MODULES:
            raise AttributeError(f"module 'askless' has no attribute {name!r}")
        with explain_missing_extras():
            globals()[name] = getattr(import_module(_DEFINING_MODULES[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
