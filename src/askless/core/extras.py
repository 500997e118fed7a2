"""Errors for the libraries that the predict-only install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from askless.core.errors import AsklessError

PACKAGES_BY_MODULE = {
    "dateparser": "dateparser",
    "matplotlib": "matplotlib",
    "nh3": "nh3",
    "numba": "numba",
    "price_parser": "price-parser",
    "py3langid": "py3langid",
    "rapidfuzz": "rapidfuzz",
    "sklearn": "scikit-learn",
    "turbohtml": "turbohtml",
    "warcio": "warcio",
}
"""The dependencies that are not in the dependency group `predict`, by their top-level module."""


class MissingLibraryError(AsklessError, ModuleNotFoundError):
    """A feature needs a library that is not installed."""


@contextmanager
def explain_missing_extras() -> Iterator[None]:
    """Convert a failed import of one of `PACKAGES_BY_MODULE` to a `MissingLibraryError`."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (module_name := (error.name or "").partition(".")[0]) not in PACKAGES_BY_MODULE:
            raise
        raise _create_error(module_name) from None


def require_module(module_name: str) -> None:
    """Raise `MissingLibraryError` unless `module_name` is installed. Nothing is imported."""
    if find_spec(module_name) is None:
        raise _create_error(module_name)


def _create_error(module_name: str) -> MissingLibraryError:
    package = PACKAGES_BY_MODULE[module_name]
    return MissingLibraryError(
        f"this needs {package}, which the predict-only install leaves out: pip install {package}",
        name=module_name,
    )
