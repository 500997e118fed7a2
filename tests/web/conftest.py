from contextlib import ExitStack

import pytest
from helpers import generate_tickets
from web.browser import chromium, open_page, start_server  # noqa: F401

from askless import Project, Taxonomy


@pytest.fixture
def create_project(tmp_path):
    """Return `Project.create` without its path. The project is closed when the test ends."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            Project.create(tmp_path / "p.askless", *arguments, **options)
        )


@pytest.fixture
def drinks_project(create_project):
    """A multi-label project in which alcohol implies beverage."""
    taxonomy = Taxonomy({"beverage": None, "alcohol": "beverage", "snack": None})
    return create_project("classify", generate_tickets(30)[0], taxonomy=taxonomy, features="words")
