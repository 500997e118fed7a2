import json

import pytest

from askless import InputError, Span
from askless.io.annotation_formats import read_annotation_file, spacy
from askless.io.source import FileSource

TEXT = "New York Paris # 1"
SPANS = [Span(0, 8, "LOC"), Span(9, 14, "LOC")]


def read_parses(path, content):
    path.write_text(content, encoding="utf-8")
    return [(record.text, record.spans) for record in read_annotation_file(FileSource(path))]


@pytest.mark.parametrize(
    "tags", ["B-LOC I-LOC B-LOC", "I-LOC I-LOC B-LOC", "B-LOC E-LOC S-LOC", "B-LOC L-LOC U-LOC"]
)
@pytest.mark.parametrize("separator", ["\t", " ", " NNP B-NP "])
def test_conll_schemes_give_the_same_spans(tmp_path, tags, separator):
    lines = map(separator.join, zip(TEXT.split(), f"{tags} O O".split(), strict=True))
    content = "-DOCSTART- -X- O\n\n# id = 1\n" + "\r\n".join(lines) + "\n\n\nnone\tO"
    assert read_parses(tmp_path / "a.conll", content) == [(TEXT, SPANS), ("none", [])]


def test_conll_line_without_a_tag_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 2: expected a token and then a tag"):
        read_parses(tmp_path / "a.conll", "New\tB-LOC\nYork\n")


@pytest.mark.parametrize(
    "build_row",
    [
        lambda text, spans: {"text": text, "entities": [[s.start, s.end, s.label] for s in spans]},
        lambda text, spans: {"text": text, "ents": [vars(span) for span in spans]},
        lambda text, spans: [text, {"entities": [[s.start, s.end, s.label] for s in spans]}],
    ],
)
def test_spacy_forms_give_the_same_spans(tmp_path, build_row):
    parses = [(TEXT, SPANS), ("😀 Rome", [Span(2, 6, "LOC")]), ("none", [])]
    content = "\n".join(json.dumps(build_row(*parse)) for parse in parses)
    assert read_parses(tmp_path / "a.jsonl", content) == parses


def test_spacy_tokens_cover_all_but_single_spaces():
    document = spacy.build_document(" a  b\nc ", [(1, 2), (4, 5), (6, 7)], [])
    bounds = [(token["start"], token["end"]) for token in document["tokens"]]
    assert bounds == [(0, 1), (1, 2), (3, 4), (4, 5), (5, 6), (6, 7)]
