import json
import random
from contextlib import suppress

import pytest
from helpers import build_taxonomy

from askless import HasLabel, InputError, Taxonomy, TaxonomyError, WhichLabels
from askless.core.label_schema import SchemaEdit
from askless.tasks.classify.schema import TaxonomyVersion

LEAVES = ["delivery", "refund", "invoice", "password", "signup"]
SINGLE_LABEL_TAXONOMIES = {
    "sibling-groups": build_taxonomy(),
    "leaf-group": Taxonomy(build_taxonomy().parents, [LEAVES]),
    "categorical": Taxonomy(LEAVES, categorical=[LEAVES]),
    "rule": Taxonomy(LEAVES, rules=[f"at most one of ({', '.join(LEAVES)})"]),
}
INVALID_EDITS = {
    "duplicate-label": (("add", "refund", "billing"), "already a label"),
    "empty-label": (("add", " "), "non-empty string"),
    "rename-to-existing": (("rename", "refund", "invoice"), "already a label"),
    "unknown-label": (("move", "ghost", None), "unknown label"),
    "move-under-child": (("move", "billing", "refund"), "can't be moved under itself"),
    "merge-into-child": (("merge", "billing", "refund"), "can't be merged into itself"),
    "undeclared-rule": (("withdraw_rule", "refund implies login"), "unknown rule"),
    "malformed-rejection": (("reject_rule", "refund implies"), "missing"),
    "missing-argument": (("rename", "refund"), "arguments of 'rename'"),
    "wrong-type": (("add", 3), "arguments of 'add'"),
}


def create_schema(*arguments, **keywords):
    return TaxonomyVersion.from_taxonomy(Taxonomy(*arguments, **keywords))


@pytest.fixture
def schema():
    return TaxonomyVersion.from_taxonomy(build_taxonomy())


def test_json_keys_are_stable():
    edited = create_schema({"a": None, "b": "a"}).merge_labels("b", "a").set_targets(["a"])
    expected = {
        "taxonomy": {
            "parents": {"a": None},
            "exclusive": [],
            "rules": [],
            "categorical": [],
            "descriptions": {},
            "keywords": {"a": ["b"]},
        },
        "label_ids": {"a": [0, 1]},
        "absorbed_ids": [1],
        "targets": ["a"],
        "rejected_rules": [],
    }
    assert edited.to_json() == expected
    assert TaxonomyVersion.from_json(json.loads(json.dumps(expected))).to_json() == expected


@pytest.mark.parametrize(("edit", "message"), INVALID_EDITS.values(), ids=list(INVALID_EDITS))
def test_invalid_edit_raises_input_error(schema, edit, message):
    with pytest.raises(InputError, match=message):
        schema.apply_edit(SchemaEdit(edit[0], edit[1:]))


def test_added_name_under_another_parent_gets_path_key(schema):
    assert schema.add_label("refund", "login").taxonomy.parents["login > refund"] == "login"


def test_rename_rewrites_rules_targets_and_rejections():
    schema = create_schema(["a", "b"], rules=["a implies b"]).set_targets("a")
    renamed = schema.reject_rule("b implies a").rename_label("a", "x y")
    assert renamed.taxonomy.rules == ('"x y" implies b',)
    assert renamed.targets == ["x y"]
    assert renamed.rejected_rules == ['b implies "x y"']


def test_move_to_same_parent_changes_nothing():
    schema = create_schema(["a", "b", "c"], [["a", "b"]])
    assert schema.move_label("a", None).to_json() == schema.to_json()


def test_move_reports_ancestors_and_exclusions(schema):
    assert schema.move_label("refund", "login").describe_side_effects(schema) == [
        "Answers with 'refund' now also give 'login', even where that was left out.",
        "Answers with 'refund' no longer give 'billing'.",
        "'refund' now excludes 'billing'.",
    ]


def test_merge_rewrites_rules_and_drops_tautologies():
    rules = ["a implies c", "a implies b", "at most one of (a, b, d)"]
    schema = create_schema(list("abcd"), rules=[rules[0], rules[1]])
    merged = schema.merge_labels("a", "b")
    assert merged.taxonomy.rules == ("b implies c",)
    assert merged.describe_side_effects(schema)[1:] == [
        "The rule 'a implies c' becomes 'b implies c'.",
        "The rule 'a implies b' is dropped, because it would always hold.",
    ]
    merged = create_schema(list("abcd"), rules=[rules[2]]).merge_labels("a", "b")
    assert merged.taxonomy.rules == ("at most one of (b, d)",)


def test_merge_with_unsatisfiable_rules_is_refused():
    schema = create_schema(list("abc"), rules=["a implies c", "b implies not c"])
    with pytest.raises(TaxonomyError, match=r"'a' can't be merged into 'b'.*b implies not c"):
        schema.merge_labels("a", "b")


def test_merge_keeps_descriptions_and_keywords():
    schema = create_schema(
        ["a", "b"], descriptions={"a": "first", "b": "second"}, keywords={"a": ["x"], "b": ["y"]}
    )
    taxonomy = schema.merge_labels("a", "b").taxonomy
    assert taxonomy.descriptions == {"b": "second; first"}
    assert taxonomy.keywords == {"b": ("y", "a", "x")}


def test_merge_keeps_children_exclusive_in_multi_label_taxonomy(schema):
    taxonomy = schema.taxonomy
    schema = create_schema(taxonomy.parents | {"urgent": None}, taxonomy.exclusive)
    merged = schema.merge_labels("login", "billing").taxonomy
    assert merged.are_exclusive(["refund", "invoice", "password", "signup"])
    assert not merged.are_exclusive(["refund", "urgent"])


def test_label_that_leaves_categorical_group_makes_it_optional():
    schema = create_schema(list("abcd"), categorical=[list("abc")])
    moved = schema.move_label("c", "d")
    assert moved.taxonomy.exclusive == (("a", "b"),)
    assert "An item no longer needs one of 'a', 'b', 'c'." in moved.describe_side_effects(schema)


@pytest.mark.parametrize("name", SINGLE_LABEL_TAXONOMIES)
def test_edits_keep_taxonomy_single_label(name):
    for seed in range(25):
        rng = random.Random(seed)
        schema = TaxonomyVersion.from_taxonomy(SINGLE_LABEL_TAXONOMIES[name])
        for step in range(6):
            label, other = rng.choices(schema.taxonomy.labels, k=2)
            parent = rng.choice([other, other, None])
            edits = {
                "add": [f"new{step}", parent],
                "move": [label, parent],
                "merge": [label, other],
            }
            edit = SchemaEdit(*rng.choice(list(edits.items())))
            # Only a cycle or an explicit rule may prevent an edit.
            is_cyclic = label in (other, *schema.taxonomy.get_ancestors(other))
            with suppress(InputError if is_cyclic or schema.taxonomy.rules else ()):
                schema = schema.apply_edit(edit)
            taxonomy = schema.taxonomy
            assert taxonomy.are_exclusive(taxonomy.select_labels(taxonomy.leaf_mask)), (seed, edit)


def test_skipped_questions_follow_edits(schema):
    edited = schema.rename_label("refund", "return").add_label("fraud")
    assert edited.migrate_question(WhichLabels(0), schema) == WhichLabels(0)
    assert edited.migrate_question(HasLabel(0, "refund"), schema) == HasLabel(0, "return")
    migrated = edited.migrate_question(WhichLabels(0, ("refund", "invoice")), schema)
    assert migrated == WhichLabels(0, ("return", "invoice"))
    assert schema.migrate_question(HasLabel(0, "fraud"), edited) is None
