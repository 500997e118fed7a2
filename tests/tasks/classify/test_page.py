"""The classify task's cards, bulk editor and Rules tab in Chromium."""

# ruff: noqa: F811 (parameters name imported fixtures)

from contextlib import ExitStack

import pytest
from helpers import generate_tickets
from playwright.sync_api import expect
from web.browser import (  # noqa: F401
    chromium,
    click_button,
    expect_answer_count,
    open_page,
    open_tab,
    press_keys,
    start_server,
    wait_until_ready,
)

from askless import HasLabel, HasRelation, Project, Taxonomy, WhichLabels

pytestmark = pytest.mark.browser

OCCUPATIONS = ["actor", "musician", "poet", "physicist"]
ACCOUNTS = ["savings", "checking", "loan", "card", "401k", "0-interest"]


@pytest.fixture
def create_project(tmp_path):
    with ExitStack() as stack:

        def create(taxonomy, **options):
            texts = generate_tickets(30)[0]
            options |= {"taxonomy": taxonomy, "features": "words"}
            path = tmp_path / "p.askless"
            return stack.enter_context(Project.create(path, "classify", texts, **options))

        yield create


@pytest.fixture
def multi_label_project(create_project):
    return create_project(Taxonomy(OCCUPATIONS))


@pytest.fixture
def numeric_project(create_project):
    """A single-label project in which 4 and 0 start the names of labels."""
    return create_project(Taxonomy(ACCOUNTS, [ACCOUNTS]))


def locate_options(page):
    return page.locator(".option-name")


def locate_chips(page):
    return page.locator(".label-chip")


def locate_search_box(page):
    return page.get_by_role("combobox", name="Find a label")


def open_latest_answer(page):
    open_tab(page, "History")
    click_button(page, "Change")


def test_number_key_answers_and_undo_reopens_the_card(project, open_page):
    page = open_page(project)
    press_keys(page, *"refu", "Enter")
    expect_answer_count(page, 1)
    press_keys(page, "Control+z")
    expect_answer_count(page, 0)
    expect(locate_chips(page)).to_have_text(["refund"])
    expect(page.locator(".option-probability").first).to_be_visible()

    names = locate_options(page).all_inner_texts()
    press_keys(page, str(names.index("delivery") + 1))
    expect_answer_count(page, 1)
    assert list(project.answers.values()) == [{"delivery"}]


@pytest.mark.parametrize(("text", "label"), [("401k", "401k"), ("0-i", "0-interest")])
def test_digits_that_start_a_label_search_however_slowly_they_are_typed(
    numeric_project, open_page, text, label
):
    page = open_page(numeric_project)
    page.clock.install()
    for character in text:
        page.keyboard.press(character)
        page.clock.run_for(2000)
    expect(locate_search_box(page)).to_have_value(text)
    expect(locate_options(page)).to_have_text([label])
    assert not numeric_project.answers

    page.keyboard.press("Enter")
    expect_answer_count(page, 1)
    assert list(numeric_project.answers.values()) == [{label}]


def test_digit_followed_at_once_by_text_is_search_text(multi_label_project, open_page):
    page = open_page(multi_label_project)
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.keyboard.type("0th")
    page.clock.run_for(2000)
    expect(locate_search_box(page)).to_have_value("0th")
    assert not multi_label_project.answers


def test_text_typed_during_a_save_is_search_text_on_the_next_card(numeric_project, open_page):
    page = open_page(numeric_project)
    held_routes = []
    page.route("**/api/submit", lambda route: held_routes.append(route), times=1)
    first_label = locate_options(page).first.inner_text()
    with page.expect_request("**/api/submit"):
        press_keys(page, "1")
    page.keyboard.type("401k")
    held_routes[0].continue_()
    expect_answer_count(page, 1)
    expect(locate_search_box(page)).to_have_value("401k")
    assert list(numeric_project.answers.values()) == [{first_label}]


def test_alt_with_a_reserved_digit_picks_its_row(numeric_project, open_page):
    page = open_page(numeric_project)
    expect(page.get_by_role("option").nth(3)).to_contain_text("Alt 4")
    label = locate_options(page).nth(3).inner_text()
    press_keys(page, "Alt+4")
    expect_answer_count(page, 1)
    assert list(numeric_project.answers.values()) == [{label}]


def test_enter_after_a_search_without_a_match_stores_nothing(multi_label_project, open_page):
    page = open_page(multi_label_project)
    press_keys(page, *"poet", "Enter", *"zebra", "Enter")
    expect(page.locator(".picker-message")).to_contain_text("No label matches “zebra”. Nothing")
    assert not multi_label_project.answers

    press_keys(page, "Escape", "Enter")
    expect_answer_count(page, 1)
    assert list(multi_label_project.answers.values()) == [{"poet"}]


def test_double_click_picks_once_and_undo_reverts_the_pick(multi_label_project, open_page):
    page = open_page(multi_label_project)
    page.get_by_role("option", name="poet").dblclick()
    page.get_by_role("option", name="actor").click()
    expect(locate_chips(page)).to_have_text(["poet", "actor"])
    press_keys(page, "Control+z", "Shift+Enter")
    expect_answer_count(page, 1)
    [(question, answer)] = multi_label_project.answers.items()
    assert (question, answer) == (HasLabel(question.item, "poet"), True)


def test_change_after_adding_a_label_keeps_the_stored_labels(multi_label_project, open_page):
    project = multi_label_project
    project.teach(WhichLabels(0), {"actor", "musician", "poet"})
    project.edit("add", "painter")
    page = open_page(project)
    open_latest_answer(page)
    page.get_by_role("option", name="physicist").click()
    expect(locate_chips(page)).to_have_text(OCCUPATIONS)
    assert list(project.answers.values()) == [{"actor", "musician", "poet"}]

    press_keys(page, *"paint", "Enter", "Enter")
    assert project.answers == {WhichLabels(0): {*OCCUPATIONS, "painter"}}


def test_yes_no_card_shows_the_stored_answer(multi_label_project, open_page):
    multi_label_project.teach(HasLabel(0, "poet"), False)
    page = open_page(multi_label_project)
    open_latest_answer(page)
    expect(page.get_by_role("button", name="No", exact=True, pressed=True)).to_be_visible()
    press_keys(page, "y")
    assert multi_label_project.answers == {HasLabel(0, "poet"): True}


def test_relation_card_shows_both_items_and_the_evidence(create_project, open_page):
    taxonomy = Taxonomy(OCCUPATIONS, rules=["cites(x, y) implies poet(x) and actor(y)"])
    project = create_project(taxonomy, pairs=[{"left": 0, "right": 1, "note": "see page 4"}])
    project.teach(HasRelation(0, 1, "cites"), True)
    page = open_page(project)
    open_latest_answer(page)
    expect(page.locator(".item-cells")).to_have_text(generate_tickets(30)[0][:2])
    expect(page.locator("blockquote")).to_have_text("see page 4")
    press_keys(page, "n")
    assert project.answers == {HasRelation(0, 1, "cites"): False}


def test_similar_items_are_labelled_in_bulk_after_confirmation(project, open_page):
    page = open_page(project)
    click_button(page, "More like this")
    for index in range(3):
        page.locator(".row").nth(index).get_by_role("checkbox").check()
    click_button(page, "Label the selected rows")
    press_keys(page, *"deliv", "Enter")
    assert not project.answers

    press_keys(page, "Enter")
    assert list(project.answers.values()) == [{"delivery"}] * 3


def test_rule_is_added_after_a_preview_and_explains_a_label(multi_label_project, open_page):
    multi_label_project.teach(HasLabel(0, "poet"), True)
    page = open_page(multi_label_project)
    open_tab(page, "Rules")
    page.get_by_role("button", name="Add a rule").click()
    page.get_by_role("textbox", name="Rule").fill("poet implies musician")
    press_keys(page, "Enter")
    expect(page.get_by_text("No stored answer conflicts")).to_be_visible()
    wait_until_ready(page)
    click_button(page, "Apply")
    expect(page.locator(".rule-text")).to_have_text("poet implies musician")

    open_tab(page, "History")
    click_button(page, "Why?")
    page.get_by_role("combobox", name="Label").fill("musician")
    press_keys(page, "Enter")
    expect(page.locator("dialog .chain")).to_contain_text("poet implies musician")
