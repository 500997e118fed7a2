"""What `PageExtractor` learns from a few answers."""

import logging

import pytest

import askless
from askless import InputError, PageExtractor, PageValue, WhichValues
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.inputs import LazyPages
from askless.tasks.pages.samples import BOOK_FIELDS, generate_book_pages, generate_list_pages

NAMES = [f"{first} {last}" for first in ("Ada", "Bo", "Chidi", "Dana") for last in "EFGHJ"]


def train_learner(pages, answer_count, **options):
    learner = PageExtractor([page.html for page in pages], BOOK_FIELDS, **options)
    for _ in range(answer_count):
        question = learner.ask()
        learner.teach(question, pages[question.item].values)
    return learner


def teach_pages(pages, *answers):
    """Return a learner that has been taught the values of the field x on the first pages."""
    learner = PageExtractor(pages, ["x"])
    for index, values in enumerate(answers):
        learner.teach(WhichValues(index), {"x": values})
    return learner


def predict_field(learner, html):
    return learner.predict([html])[0]["x"]


def render_rows(*rows):
    return "<h1>Item</h1><table>" + "".join(f"<tr><td>{name}<td>{cell}" for name, cell in rows)


@pytest.fixture(scope="module")
def book_learner():
    return train_learner(generate_book_pages(80), 3)


def test_three_answers_learn_two_templates(book_learner):
    pages = generate_book_pages(60, seed=1)
    assert book_learner.predict([page.html for page in pages]) == [page.values for page in pages]


def test_second_question_is_about_the_other_template():
    pages = generate_book_pages(80, grid_share=0.1)
    first, second = train_learner(pages, 2).answers
    assert ["<article" in pages[question.item].html for question in (first, second)] == [
        False,
        True,
    ]


def test_questions_depend_only_on_the_pool_seed_and_answers(book_learner):
    assert list(train_learner(generate_book_pages(80), 3).answers) == list(book_learner.answers)


def test_saved_model_predicts_and_explains_alike(book_learner, tmp_path):
    html = [page.html for page in generate_book_pages(10, seed=2)]
    book_learner.save(tmp_path / "model")
    model = askless.load(tmp_path / "model")
    assert model.table(html).equals(book_learner.trained().table(html))
    assert model.explain() == book_learner.explain()


def test_explanation_names_the_caption_and_the_delimiter(book_learner):
    explanation = book_learner.explain()
    assert "'Publisher'" in explanation["publisher"][0]
    assert "published '" in explanation["year"][0]


def test_redesigned_page_has_low_confidence_and_is_reported(book_learner, caplog):
    known = generate_book_pages(1, seed=3)[0].html
    frame = known.partition("<main>")[0]
    redesigned = f"{frame}<main><section><span>Emma</span><b>$4.00</b></section></main>"
    table = book_learner.trained().table([known, redesigned, ""])
    assert table["askless_warning"].to_list() == ["", "unseen template", "unseen template"]
    assert table["askless_confidence"][0] > 0.6
    assert table["askless_confidence"][1] < 0.1
    book_learner.predict([known, redesigned])
    assert caplog.messages == ["pages at index 1: unseen template"]


class TestCaptions:
    @pytest.fixture(scope="class")
    @staticmethod
    def learner():
        pages = [
            render_rows(*[("Maker", name)] * (index % 4 < 3), ("Seller", NAMES[index - 7]))
            for index, name in enumerate(NAMES)
        ]
        return teach_pages(pages, [NAMES[0]])

    def test_inserted_row_does_not_move_the_field(self, learner):
        html = render_rows(("Colour", "Deep Red"), ("Maker", "Ivo K"), ("Seller", "Jun L"))
        assert predict_field(learner, html) == ["Ivo K"]

    def test_absent_field_is_empty_and_not_the_next_cell(self, learner):
        assert predict_field(learner, render_rows(("Seller", "Jun L"))) == []

    def test_empty_cell_is_not_filled_with_the_next_caption(self, learner):
        assert predict_field(learner, render_rows(("Maker", ""), ("Seller", "Jun L"))) == []


def test_field_follows_its_column_header():
    def render_table(name, is_swapped):
        headers, cells = ["Maker", "Seller"], [name, name[::-1]]
        rows = (row[:: -1 if is_swapped else 1] for row in (headers, cells))
        return "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in rows)

    pages = [render_table(name, index % 2) for index, name in enumerate(NAMES)]
    learner = teach_pages(pages, [NAMES[0]], [NAMES[1]])
    assert [record["x"] for record in learner.predict(pages)] == [[name] for name in NAMES]


def test_generated_class_names_are_ignored():
    template = "<p class='note_{0}x{0}'>{2}</p><p class='maker_{0}f{0} row{0}'>{1}</p>"
    pages = [template.format(index, name, NAMES[index - 3]) for index, name in enumerate(NAMES)]
    learner = teach_pages(pages, [NAMES[0]])
    assert predict_field(learner, template.format(77, "Ivo K", "Jun L")) == ["Ivo K"]


def test_click_decides_between_equal_texts():
    template = "<p class=crumb>{}</p><h1>{}</h1>"
    pages = [template.format(name, name) for name in NAMES]
    first, second = (
        predict_field(teach_pages(pages, [PageValue(NAMES[0], offset)]), template.format("A", "B"))
        for offset in (0, len(NAMES[0]) + 1)
    )
    assert (first, second) == (["A"], ["B"])


def test_typed_value_is_evidence_for_every_node_that_holds_it():
    template = "<p class=advert>{}</p><h1>{}</h1>"
    pages = [template.format(NAMES[index // 2], name) for index, name in enumerate(NAMES)]
    learner = teach_pages(pages, [NAMES[0]], [NAMES[1]])
    assert predict_field(learner, template.format("A", "B")) == ["B"]


@pytest.mark.parametrize(
    ("examples", "markup", "expected"),
    [
        ({"Price: $12": ["$12"]}, "Price: $1,300.50", ["$1,300.50"]),
        ({"Preis: 10,50&nbsp;€.": ["10,50 €"]}, "Preis: 7,00&nbsp;€.", ["7,00 €"]),
        ({"by Ann Lee (2001)": ["Ann Lee"]}, "by Bo (1999)", ["Bo"]),
        ({"a | Bb | c": ["Bb"]}, "d e | F g | h", ["F g"]),
        ({"Tags: red, deep blue": ["red", "deep blue"]}, "Tags: a, b c, d", ["a", "b c", "d"]),
        ({"价格：12元": ["12"]}, "价格：3400元", ["3400"]),
        ({"Emma": ["Emma"]}, "Fish &amp; <b>Chi</b>ps", ["Fish & Chips"]),
        (
            {"1 Elm St<br>Leeds": ["1 Elm St Leeds"]},
            "2 Oak<br>Flat 3<br>York",
            ["2 Oak Flat 3 York"],
        ),
        ({"Emma <i>(1815)</i>": ["Emma"]}, "Dracula <i>(1897)</i>", ["Dracula"]),
        (
            {"<b>$</b><span>12</span><sup>99</sup>": ["$1299"]},
            "<b>$</b><span>7</span><sup>50</sup>",
            ["$750"],
        ),
        ({"<p>One.<p>Two.": ["One. Two."]}, "<p>A.<p>B.<p>C.", ["A. B. C."]),
        ({"Pages: 90, Year: 2001": ["2001"], "Pages: 70": []}, "Year: 1999, Pages: 5", ["1999"]),
        ({"Pages: 90, Year: 2001": ["2001"], "Pages: 70": []}, "Pages: 2005", []),
        ({"EMMA  woodhouse": ["Emma Woodhouse"]}, "JANE eyre", ["JANE eyre"]),
    ],
)
def test_value_is_cut_from_its_nodes(examples, markup, expected):
    template = "<h1>Shop</h1><div class=value>{}</div><footer>Help</footer>"
    pages = [template.format(text) for text in (*examples, markup)]
    assert predict_field(teach_pages(pages, *examples.values()), pages[-1]) == expected


def test_sale_price_is_preferred_to_the_list_price():
    def render_prices(index):
        sale = f"<p class=sale>${index}.10</p>" * (index % 3 == 1)
        return f"<h1>{NAMES[index]}</h1><p class=list>${index}.90</p>{sale}"

    pages = [render_prices(index) for index in range(len(NAMES))]
    expected = [[f"${index}.{10 if index % 3 == 1 else 90}"] for index in range(len(NAMES))]
    learner = teach_pages(pages, *expected[:4])
    assert [record["x"] for record in learner.predict(pages)] == expected


def test_one_wrong_answer_among_many_is_outvoted():
    pages = generate_book_pages(90, grid_share=0)
    learner = PageExtractor([page.html for page in pages], ["title"])
    for index, page in enumerate(pages[:80]):
        learner.teach(WhichValues(index), {"title": page.values["title" if index else "author"]})
    predictions = learner.predict([page.html for page in pages[80:]])
    assert predictions == [{"title": page.values["title"]} for page in pages[80:]]


@pytest.mark.parametrize("layout", ["cards", "table", "flat"])
def test_list_page_has_a_record_for_each_result(layout):
    learner = train_learner(generate_list_pages(20, layout=layout), 2)
    pages = generate_list_pages(20, seed=1, layout=layout)
    records = learner.predict_records([page.html for page in pages])
    assert records == [page.records for page in pages]


def test_page_field_repeats_in_records_and_equal_values_are_kept():
    def render_list(heading, *rows):
        items = "".join(f"<li><a>{name}</a> <span>{price}</span>" for name, price in rows)
        return f"<h1>{heading}</h1><ul>{items}</ul>"

    pages = [render_list(name, (name[::-1], "$1"), (name.upper(), "$2")) for name in NAMES]
    learner = PageExtractor(pages, ["shop", "name", "price"])
    learner.teach(
        WhichValues(0), {"shop": "Ada E", "name": ["E adA", "ADA E"], "price": ["$1", "$2"]}
    )
    assert learner.predict_records([render_list("Ivo", ("a", "$5"), ("b", ""), ("c", "$5"))]) == [
        [
            {"shop": ["Ivo"], "name": ["a"], "price": ["$5"]},
            {"shop": ["Ivo"], "name": ["b"], "price": []},
            {"shop": ["Ivo"], "name": ["c"], "price": ["$5"]},
        ]
    ]


def test_page_without_a_list_is_one_record(book_learner):
    pages = generate_book_pages(10, seed=1)
    records = book_learner.predict_records([page.html for page in pages])
    assert records == [page.records for page in pages]


def test_value_that_is_not_on_its_page_is_kept_and_reported(caplog):
    learner = teach_pages(["<p>a", "<p>b"], ["z"])
    assert learner.predict() == [{"x": ["z"]}, {"x": []}]
    assert "no value of 'x' was found on its page: 'z'" in caplog.messages


def test_page_past_a_limit_is_named_and_the_others_are_extracted(caplog):
    deep = "<div>" * 600 + "x"
    learner = teach_pages(["<p>a", deep, "<p>b"], ["a"])
    assert learner.ask_batch(5) == [WhichValues(2)]
    assert learner.predict([deep, "<p>c"]) == [{"x": []}, {"x": ["c"]}]
    assert caplog.record_tuples[0][1:] == (
        logging.WARNING,
        "page 1 is left out: its elements are nested over 500 deep",
    )
    assert caplog.messages[1] == "pages at index 0: refused: its elements are nested over 500 deep"


def test_copies_and_blank_pages_are_not_asked_about():
    learner = teach_pages(["<p>a", "<p>a", "", "<p>b", "<p>b"], ["a"])
    assert [learner.pool.html[question.item] for question in learner.ask_batch(5)] == ["<p>b"]


class CountingPages(LazyPages):
    def __init__(self, count):
        self.count, self.loaded_indices = count, set()

    def __len__(self):
        return self.count

    def load_page(self, index):
        self.loaded_indices.add(index)
        return f"<h1>Item {index}</h1>" if index % 50 != 7 else f"<ul><li><b>Item {index}"


def test_large_pool_is_read_only_in_part_and_scanned_beyond_the_sample():
    pages = CountingPages(100_000)
    hyperparameters = Hyperparameters(sample_size=4, scan_size=200)
    learner = PageExtractor(pages, ["x"], hyperparameters=hyperparameters)
    index = learner.ask().item
    assert len(pages.loaded_indices) == 100
    learner.teach(WhichValues(index), {"x": [f"Item {index}"]})
    assert learner.ask().item % 50 == 7
    assert len(pages.loaded_indices) < 400


def test_untrained_model_predicts_nothing():
    learner = PageExtractor(["<p>a"], ["x"])
    assert learner.predict(["<p>a"]) == [{"x": []}]
    assert learner.confidence().tolist() == [0]


def test_typed_field_gets_normalised_columns():
    pages = [f"<p>Sold on 03/{day}/2021<p class=price>1.{day}0,50 €" for day in range(10, 20)]
    learner = PageExtractor(pages, ["day", "price"], types={"day": "date", "price": "amount"})
    learner.teach(WhichValues(0), {"day": ["03/10/2021"], "price": ["1.100,50 €"]})
    row = learner.trained().table(pages[1:2]).row(0, named=True)
    assert row["day_normalized"] == "2021-03-11"
    assert (row["price_normalized"], row["price_currency"]) == ("1110.5", "€")


@pytest.mark.parametrize(
    ("pages", "fields", "message"),
    [
        ("<p>a", ["x"], "pages must be a list"),
        ([], ["x"], "no pages"),
        ([3], ["x"], "page 0 must be an HTML string"),
        (["<p>a"], "x", "fields must be a list"),
        (["<p>a"], ["x", "x"], "named twice"),
        (["<p>a"], ["askless_row"], "must not start with"),
    ],
)
def test_invalid_arguments_are_refused(pages, fields, message):
    with pytest.raises(InputError, match=message):
        PageExtractor(pages, fields)
