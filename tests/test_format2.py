"""Projects of format 2 keep their state. `test_format1.py` checks the models of both formats."""

import json
import shutil
from pathlib import Path

import pytest

import askless

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures" / "format2"


def describe_annotation(annotation):
    question, source, provenance = annotation.question, annotation.source, annotation.provenance
    return [
        question.to_json(),
        question.serialize_answer(annotation.answer),
        annotation.transaction_id,
        [source.type, source.name],
        [provenance.purpose, provenance.confidence, provenance.duration_seconds],
    ]


def describe_project(path):
    """Return the replayed state as JSON values."""
    with askless.Project(path) as project, project.repository.read_state() as state:
        description = {
            "annotations": [describe_annotation(entry) for entry in project.annotations],
            "conflicts": [describe_annotation(entry.annotation) for entry in project.conflicts],
            "skipped": [question.to_json() for question in state.skipped],
            "suggested": [question.to_json() for question in state.suggestions],
            "labels": [label.name for label in project.schema.list_labels()],
            "last_item": project.task.name_item(project.task.items.count - 1),
        }
    return json.loads(json.dumps(description))


@pytest.mark.parametrize("path", sorted(FIXTURE_DIRECTORY.glob("*.project")), ids=lambda p: p.stem)
def test_project_state_is_unchanged(tmp_path, path):
    expected = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text())[path.stem]
    assert describe_project(shutil.copy(path, tmp_path)) == expected
