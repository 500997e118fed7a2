"""`Project.create` accepts an option or raises an `InputError`."""

import numpy as np
import pytest

from askless import InputError, Project, Taxonomy

ROWS = [{"text": f"parcel number {index}", "city": f"town {index % 3}"} for index in range(12)]
REQUIRED_OPTIONS = {
    "classify": {"taxonomy": Taxonomy(["a", "b"]), "features": "words"},
    "dedupe": {},
    "segment": {"fields": ["a", "b"]},
}


@pytest.mark.parametrize("job", REQUIRED_OPTIONS)
@pytest.mark.parametrize(
    "option", [{"colour": 1}, {"seed": "1"}, {"text": 3}, {"sample": 0}, {"split": [1]}]
)
def test_invalid_option(tmp_path, job, option):
    with pytest.raises(InputError, match=next(iter(option))):
        Project.create(tmp_path / "p", job, ROWS, **REQUIRED_OPTIONS[job], **option)
    assert not (tmp_path / "p").exists()


@pytest.mark.parametrize(
    ("job", "name"),
    [
        *((job, "seed") for job in REQUIRED_OPTIONS),
        ("classify", "sample"),
        ("dedupe", "neighbours"),
        ("segment", "em"),
    ],
)
def test_integer_option_takes_only_integers(tmp_path, job, name):
    options = REQUIRED_OPTIONS[job] | ({"model": "hmm"} if name == "em" else {})
    for value in ("5", 5.0):
        with pytest.raises(InputError, match=name):
            Project.create(tmp_path / "p", job, ROWS, **options, **{name: value})
    with Project.create(tmp_path / "p", job, ROWS, **options, **{name: np.int64(5)}) as project:
        assert project.task.options[name] == 5


def test_classify_sample(tmp_path):
    options = REQUIRED_OPTIONS["classify"] | {"sample": 5, "pairs": None}
    with Project.create(tmp_path / "p", "classify", ROWS, **options) as project:
        assert len(project.learner().pool.order) == 5
        assert project.ask().item in range(12)


def test_dedupe_text_selects_the_compared_columns(tmp_path):
    with Project.create(tmp_path / "p", "dedupe", ROWS, text="City") as project:
        assert list(project.learner().columns) == ["city"]
