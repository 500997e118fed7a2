"""The predict-only install."""

import re
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import askless
from askless.core.extras import PACKAGES_BY_MODULE, explain_missing_extras

PYPROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())


def test_predict_group_is_the_dependencies_without_the_explained_ones():
    expected = [
        requirement
        for requirement in PYPROJECT["project"]["dependencies"]
        if re.match(r"[\w.-]+", requirement)[0] not in PACKAGES_BY_MODULE.values()
    ]
    assert PYPROJECT["dependency-groups"]["predict"] == expected


def test_group_for_all_tasks_lacks_only_what_training_and_plots_need():
    _included, *added = PYPROJECT["dependency-groups"]["predict-all"]
    installed = {*PYPROJECT["dependency-groups"]["predict"], *added}
    difference = installed ^ set(PYPROJECT["project"]["dependencies"])
    names = {re.match(r"[\w.-]+", requirement)[0] for requirement in difference}
    assert names == {"matplotlib", "py3langid", "scikit-learn"}


def test_missing_library_names_its_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    monkeypatch.delitem(sys.modules, "askless.estimators", raising=False)
    with pytest.raises(askless.AsklessError, match=r"pip install scikit-learn$"):
        import_module("askless.estimators")


def test_other_import_errors_are_unchanged():
    with pytest.raises(ModuleNotFoundError, match="No module named"), explain_missing_extras():
        import_module("askless.absent")


def test_demo_without_matplotlib_fails_before_any_work(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert cli("demo", fails=True).endswith("pip install matplotlib\n")
    assert not list(Path().iterdir())
