import pytest
from helpers import build_taxonomy, generate_tickets

import askless


@pytest.fixture(scope="session")
def ticket_models(tmp_path_factory):
    """The content of two model files that read the column `message`, and predict differently."""
    directory, contents = tmp_path_factory.mktemp("models"), []
    texts, leaves = generate_tickets(60)
    rows = [{"id": str(index), "message": text} for index, text in enumerate(texts)]
    options = {"taxonomy": build_taxonomy(), "features": "words", "text": "message"}
    with askless.Project.create(directory / "project", "classify", rows, **options) as project:
        for indices in (range(3), range(3, 30)):
            for index in indices:
                project.teach(askless.WhichLabels(index), {leaves[index]})
            project.save(directory / "model")
            contents.append((directory / "model").read_bytes())
    return contents


@pytest.fixture
def model_path(ticket_models, tmp_path):
    path = tmp_path / "tickets.model"
    path.write_bytes(ticket_models[0])
    return path
