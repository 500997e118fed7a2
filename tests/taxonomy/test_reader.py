import pytest

from askless import InputError, Taxonomy

PARENTS = {
    "Billing": None,
    "Billing > Other": "Billing",
    "no": "Billing",
    "010": None,
    "010 > Other": "010",
    "1.10": None,
    "a #1, b/c": "1.10",
    "null": None,
}
FILES = {
    "f.yaml": "Billing:\n  - Other\n  - no\n010: [Other]\n1.10:\n  'a #1, b/c':\nnull:\n",
    "f.txt": "Billing > Other\nBilling>no\n\n010 > Other\n1.10 > a #1, b/c\nnull\n",
    "f.csv": "Label;Parent\nOther;Billing\nno;Billing\nBilling;\n010;\n"
    'Other;010\n1.10;\n"a #1, b/c";1.10\nnull;\n',
}


def read_taxonomy(tmp_path, name, content, **options):
    (tmp_path / name).write_text(content)
    return Taxonomy.read(tmp_path / name, **options)


@pytest.mark.parametrize("name", FILES)
def test_unusual_names_are_kept_and_duplicates_get_paths(tmp_path, name):
    taxonomy = read_taxonomy(tmp_path, name, FILES[name])
    assert taxonomy.parents == PARENTS
    assert taxonomy.resolve_label("billing>OTHER") == "Billing > Other"
    with pytest.raises(InputError, match="whole path"):
        taxonomy.resolve_label("Other")


def test_yaml_gives_rules_groups_and_descriptions(tmp_path):
    content = """
labels:
  food: {exclusive: yes, required: yes, children: {fruit: Grows on trees, veg: {keywords: [leek]}}}
  red: {children: {tomato: {also_under: veg}}}
rules: [fruit implies not red]
"""
    taxonomy = read_taxonomy(tmp_path, "f.yml", content)
    assert taxonomy.consequences("tomato", True) == {
        "food": True,
        "fruit": False,
        "veg": True,
        "red": True,
        "tomato": True,
    }
    assert taxonomy.descriptions == {"fruit": "Grows on trees"}
    assert taxonomy.keywords == {"veg": ("leek",)}
    assert "food implies fruit or veg" in taxonomy.rules


def test_table_marks_exclusive_siblings(tmp_path):
    content = "label\tparent\texclusive\na\t\tyes\nb\t\tYes\nc\t\t\n"
    assert read_taxonomy(tmp_path, "f.tsv", content).exclusive == (("a", "b"),)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.csv", "label,parent\na,b\nb,a\n", "cycle.*a > b"),
        ("f.csv", "label,parent\na,ghost\n", "row 2: unknown parent 'ghost'"),
        ("f.csv", "a\nb\n", "column named label"),
        ("f.yaml", "a: [b\n", "row 2: it isn't YAML"),
        ("f.yaml", "labels: [a]\nrulez: []\n", "unknown key 'rulez'"),
        ("f.yaml", "{a: " * 60 + "x" + "}" * 60, "deep"),
    ],
    ids=["cycle", "unknown-parent", "no-label-column", "invalid-yaml", "unknown-key", "too-deep"],
)
def test_invalid_file_raises_input_error(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_taxonomy(tmp_path, name, content)


@pytest.mark.parametrize(
    "content",
    [
        "Category,Subcategory\nBilling,Refund\nBilling,Invoice\nLogin,\n",
        "Sub-topic,Topic\nRefund,Billing\nInvoice,Billing\n,Login\n",
        "Level 1,Level 2,Level 3\nBilling,Refund,\n,Invoice,\nLogin,Login,Login\n",
        "Category,Subcategory\nBilling,Refund\nBILLING,Invoice\nLogin,\n",
        "L1;L2\nBilling;\n;Refund\n;Invoice\nLogin;\n",
        "Name,Parent category\nBilling,\nRefund,Billing\nInvoice,Billing\nLogin,\n",
    ],
    ids=["category", "reversed", "padded-levels", "mixed-case", "merged-cells", "parent-column"],
)
def test_level_columns_define_the_hierarchy(tmp_path, caplog, content):
    expected = {"Billing": None, "Refund": "Billing", "Invoice": "Billing", "Login": None}
    assert read_taxonomy(tmp_path, "f.csv", content).parents == expected
    assert not caplog.records


def test_unused_columns_are_logged(tmp_path, caplog):
    taxonomy = read_taxonomy(tmp_path, "f.csv", "label,level,owner\nBilling,1,Ann\nLogin,1,Bo\n")
    assert taxonomy.labels == ("Billing", "Login")
    assert "ignored the columns 'level', 'owner'" in caplog.text
