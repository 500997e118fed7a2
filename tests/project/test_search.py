import pytest

from askless import Project
from askless.project.search import ItemSearch

ROWS = [
    ("I forgot my PIN.", ""),
    ("shopping list", "oil"),
    ("change", "An oil  change, please"),
    ("change the oil", "change"),
    ("請求書を再発行してください", "C++ or .NET"),
    ("ｐｉｎ code", "Straße"),
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("pin", [0, 5]),
        ("oil change", [2, 3]),
        ('"oil change"', [2]),
        ("“oil change”", [2]),
        ('"oil change', [2]),
        ("再発行", [4]),
        ("c++ .net", [4]),
        ("straße", [5]),
        ("(.*)", []),
        ("", [0, 1, 2, 3, 4, 5]),
    ],
)
def test_query_matches_whole_words_and_phrases(tmp_path, query, expected):
    rows = [{"subject": subject, "body": body} for subject, body in ROWS]
    with Project.create(tmp_path / "project", "dedupe", rows) as project:
        assert ItemSearch(project.task.items).find_items(query).tolist() == expected
