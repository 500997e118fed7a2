from contextlib import ExitStack

import pytest

from askless import Project


@pytest.fixture
def create_project(tmp_path):
    with ExitStack() as stack:

        def create(taxonomy, items=("one", "two", "three", "four"), **options):
            options = {"taxonomy": taxonomy, "features": "words", **options}
            project = Project.create(tmp_path / "test.askless", "classify", items, **options)
            return stack.enter_context(project)

        yield create
