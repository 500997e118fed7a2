import polars as pl

import askless
from askless import Field, Segmenter, Span, WhichFields


def test_saved_model_keeps_the_decimal_separator_of_the_answers(tmp_path):
    texts = ["tea 2,50 €", "rice 13,20 €"]
    learner = Segmenter(texts, ["product", Field("price", type="amount")])
    learner.teach(WhichFields(0), [Span(0, 3, "product"), Span(4, 10, "price")])
    learner.teach(WhichFields(1), [Span(0, 4, "product"), Span(5, 12, "price")])
    learner.save(tmp_path / "model")
    table = askless.load(tmp_path / "model").table(["oil 1.250 €"]).drop("askless_confidence")
    assert table.to_dicts() == [
        {"product": "oil", "price": "1.250 €", "price_normalized": "1250", "price_currency": "€"}
    ]


def test_export_has_the_declared_column(cli, tmp_path):
    (tmp_path / "a.txt").write_text("due 3 May 2020\n")
    cli("new", "segment", "p", "a.txt", "--fields", "day", "--type", "day=date")
    with askless.Project("p") as project:
        project.teach(WhichFields(0), [Span(4, 14, "day")])
    cli("export", "p", "out.parquet")
    assert pl.read_parquet("out.parquet").row(0)[1:3] == ("3 May 2020", "2020-05-03")
