"""Blocking columns, always-match and never-match rules, and survivorship."""

import polars as pl
import pytest

import askless
from askless import Deduplicator, InputError, SameEntity

PEOPLE = [
    {"name": "Ann Quill", "tax": "12-345", "born": "1970-02-13"},
    {"name": "Mrs Hartley", "tax": "12345", "born": ""},
    {"name": "Ann Quill", "tax": "12-345", "born": "1991-07-25"},
    {"name": "Bo Dahl", "tax": "000-00-0000", "born": "1950-01-15"},
    {"name": "Cy Rowe", "tax": "000-00-0000", "born": "1950-01-15"},
    {"name": "Ann Quill", "tax": "", "born": "13 Feb 1970"},
]
RULES = {"columns": ["name"], "always_match": ["tax"], "never_match": ["born"]}
VERSIONS = [
    {"city": "Hull", "seen": "2020-01-05", "system": "web"},
    {"city": "Hull", "seen": "", "system": "web"},
    {"city": "Kingston", "seen": "2019-03-01", "system": "crm"},
    {"city": "York", "seen": "2024-11-30", "system": "shop"},
    {"city": "not provided", "seen": "2025-01-01", "system": "erp"},
]


def join_all(rows, **options):
    learner = Deduplicator(rows, **options)
    for index in range(1, len(rows)):
        learner.teach(SameEntity(0, index), True)
    return learner


def test_blank_block_value_matches_but_does_not_bridge_two_blocks():
    rows = [{"name": "Acme Tools", "state": state} for state in ("NY", "", "CA", "N/A")]
    clusters = Deduplicator(rows, columns=["name"], block=["state"]).clusters()
    assert clusters[0] != clusters[2]
    assert clusters[1] == clusters[3]
    assert clusters[1] in (clusters[0], clusters[2])


def test_rules_decide_and_placeholders_are_no_keys():
    assert Deduplicator(PEOPLE, **RULES).clusters() == [0, 0, 2, 3, 4, 0]


def test_rule_of_several_columns_needs_them_all():
    rows = [{"id": str(i), "a": a, "b": b} for i, (a, b) in enumerate(["xy", "xy", "xz", "x "])]
    assert Deduplicator(rows, columns=["id"], always_match=[["a", "b"]]).clusters() == [0, 0, 2, 3]


@pytest.mark.parametrize(("pair", "answer"), [((0, 1), False), ((0, 2), True), ((1, 3), True)])
def test_answers_override_rules(pair, answer):
    learner = Deduplicator(PEOPLE, **RULES)
    learner.teach(SameEntity(*pair), answer)
    assert learner.predict_answers([SameEntity(*pair)]) == [answer]


def test_one_to_one_limits_an_always_match_rule():
    rows = [{"list": name, "name": f"{name}{i}", "tax": "7"} for i, name in enumerate("abb")]
    assert Deduplicator(rows, "list", always_match="tax", one_to_one=True).clusters() == [0, 0, 2]


def test_saved_model_applies_the_rules(tmp_path):
    Deduplicator(PEOPLE, **RULES).save(tmp_path / "model")
    rows = [
        {"name": "Someone Else", "tax": "12345", "born": "1991-07-25"},
        {"name": "Mrs Hartley", "tax": "", "born": "2001-01-20"},
    ]
    assert askless.load(tmp_path / "model").predict(rows) == [2, None]


def test_commands_take_and_explain_rules(cli, tmp_path):
    pl.DataFrame(PEOPLE).write_csv(tmp_path / "people.csv")
    flags = "--compare name --always-match tax --never-match born --keep name=longest".split()  # noqa: SIM905
    cli("new", "dedupe", "p", "people.csv", *flags)
    assert '"always match: same tax" applies' in cli("explain", "p", "0", "1")
    assert '"never match: different born" applies' in cli("explain", "p", "0", "2")
    cli("export", "p", "merged.csv", "--what", "merged")
    cli("export", "p", "sources.csv", "--what", "merged-sources")
    assert pl.read_csv(tmp_path / "merged.csv")["name"][0] == "Mrs Hartley"
    assert pl.read_csv(tmp_path / "sources.csv")["name"][0] == 1


@pytest.mark.parametrize(
    ("rule", "expected_row"),
    [("frequent", 0), ("longest", 2), ("newest:seen", 3), ("priority:system=erp,crm,web", 2)],
)
def test_survivorship_selects_a_real_value_and_names_its_row(rule, expected_row):
    learner = join_all(VERSIONS, survivorship={"city": rule})
    assert learner.merged_sources()["city"].item() == expected_row
    assert learner.merged()["city"].item() == VERSIONS[expected_row]["city"]


def test_priority_defaults_to_the_linked_lists():
    learner = join_all(VERSIONS, source="system")
    assert learner.merged({"city": "priority:shop,web"})["city"].item() == "York"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["000-000-0000", "000-000-0000", "555-0134"], "555-0134"),
        (["UNKNOWN", "n/a", "Li"], "Li"),
        (["Null", "Null", "Nul"], "Null"),
        (["NA", ""], "NA"),
    ],
)
def test_placeholders_lose_but_are_never_blanked(values, expected):
    rows = [{"name": "Ann", "value": value} for value in values]
    assert join_all(rows).merged()["value"].item() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"always_match": ["citty"]}, "citty"),
        ({"always_match": [[]]}, "at least one column"),
        ({"never_match": ["system"], "source": "system"}, "no rule can use it"),
        ({"survivorship": {"town": "longest"}}, "town"),
        ({"survivorship": {"city": "shortest"}}, "shortest"),
        ({"survivorship": {"city": "newest"}}, "newest:DATE_COLUMN"),
        ({"survivorship": {"city": "newest:system"}}, "needs dates"),
        ({"survivorship": {"city": "priority:crm"}}, "COLUMN=VALUE"),
    ],
)
def test_invalid_rules_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Deduplicator(VERSIONS, **options)
