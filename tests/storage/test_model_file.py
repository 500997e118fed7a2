"""Model files depend on tags and keys only, and unreadable files raise `ProjectError`."""

import json
import pkgutil
import subprocess
import sys
from copy import deepcopy
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import safetensors.numpy

import askless
from askless import ProjectError
from askless.storage import model_file
from askless.storage.model_file import (
    deserialize_model,
    read_model_file,
    serialize_model,
    write_model_file,
)
from askless.storage.stored_types import TYPES_BY_CLASS, TYPES_BY_TAG, stored_type
from askless.storage.v1_model import upgrade_tree

SNAPSHOT_PATH = Path(__file__).with_name("stored_types.json")
FORMAT1_PATHS = sorted((Path(__file__).parents[1] / "fixtures" / "format1").glob("*.model"))


def import_all_modules(prefix=None):
    for module in pkgutil.walk_packages(askless.__path__, "askless."):
        source = Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8")
        if "@stored_type(" in source:
            import_module(module.name)


def unregister_example_types():
    for stored in list(TYPES_BY_CLASS.values()):
        if stored.tag.startswith("example."):
            TYPES_BY_TAG.pop(stored.tag, None)
            del TYPES_BY_CLASS[stored.cls]


@pytest.fixture(autouse=True)
def isolated_registry():
    yield
    unregister_example_types()


def register_point():
    @stored_type("example.point", {"x": "x", "y": "y"})
    @dataclass
    class Point:
        x: object
        y: object

    return Point


def read_tree(content):
    return json.loads(safetensors.numpy.load(content)["tree"].tobytes())


def test_tags_and_keys_match_snapshot():
    """A difference is a change of file format: only additions are backward compatible."""
    import_all_modules()
    registered = {tag: sorted(stored.attribute_names) for tag, stored in TYPES_BY_TAG.items()}
    expected = {}
    for path in SNAPSHOT_PATH.parents[1].glob("*/**/stored_types.json"):
        expected |= json.loads(path.read_text())
    assert registered == expected


def test_round_trip_preserves_values(tmp_path):
    point_type = register_point()
    weights = np.arange(6, dtype=np.float32).reshape(2, 3).T
    table = pl.DataFrame({"name": ["Zoë", ""]})
    scalars = {"type": None, "array": np.float32(0.5), "dict": (True, 1, "a")}
    write_model_file(tmp_path / "model", [point_type(weights, table), scalars])
    point, loaded_scalars = read_model_file(tmp_path / "model")
    np.testing.assert_array_equal(point.x, weights, strict=True)
    assert point.y.equals(table)
    assert loaded_scalars == {"type": None, "array": 0.5, "dict": [True, 1, "a"]}


def test_renamed_class_and_attributes_load_same_file():
    content = serialize_model(register_point()(1, 2))
    unregister_example_types()

    @stored_type("example.point", {"x": "longitude", "y": "latitude"})
    @dataclass
    class Coordinate:
        latitude: int
        longitude: int

    coordinate = deserialize_model(content, "model")
    assert coordinate == Coordinate(longitude=1, latitude=2)
    assert serialize_model(coordinate) == content


def test_missing_key_takes_default():
    content = serialize_model(register_point()(1, 2))
    unregister_example_types()

    @stored_type("example.point", {"x": "x", "y": "y", "z": "z"})
    @dataclass
    class Point:
        x: int
        y: int
        z: int = 7

    assert deserialize_model(content, "model") == Point(1, 2, 7)


@pytest.mark.parametrize(
    "attribute_names",
    [{"x": "x"}, {"x": "x", "y": "y", "z": "z"}, {"x": "x", "y": "y", "z": "y"}],
    ids=["missing", "extra", "repeated"],
)
def test_key_map_must_name_each_field_once(attribute_names):
    with pytest.raises(TypeError, match="the fields of Point"):
        stored_type("example.other", attribute_names)(register_point())


def test_tag_needs_prefix():
    with pytest.raises(ValueError, match=r"prefix\.name"):
        stored_type("point", {})


def test_tag_belongs_to_one_class():
    register_point()
    with pytest.raises(ValueError, match="already belongs"):
        stored_type("example.point", {})(dataclass(type("Other", (), {})))


def test_unregistered_dataclass_is_not_saved(tmp_path):
    with pytest.raises(ProjectError, match="a Span can't be saved"):
        write_model_file(tmp_path / "model", [askless.Span(0, 1, "house")])
    assert not list(tmp_path.iterdir())


def test_import_types_receives_unregistered_prefix_once():
    point_type = register_point()
    content = serialize_model([point_type(1, 2), point_type(3, 4)])
    unregister_example_types()
    prefixes = []

    def import_types(prefix):
        prefixes.append(prefix)
        register_point()

    points = deserialize_model(content, "model", import_types)
    assert [point.x for point in points] == [1, 3]
    assert prefixes == ["example"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["table", "dedupe-1", "segment-1", "split-column-pipeline"])
def test_load_imports_types_in_new_process(name):
    path = FORMAT1_PATHS[0].with_name(f"{name}.model")
    code = "import sys, askless; askless.load(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_unknown_tag_asks_for_upgrade():
    content = serialize_model(register_point()(1, 2))
    unregister_example_types()
    with pytest.raises(ProjectError, match=r"type 'example\.point': upgrade"):
        deserialize_model(content, "model")


def test_unknown_key_asks_for_upgrade():
    content = serialize_model(register_point()(1, 2))
    unregister_example_types()

    @stored_type("example.point", {"x": "x"})
    @dataclass
    class Point:
        x: int

    with pytest.raises(ProjectError, match=r"key 'y' in 'example\.point': upgrade"):
        deserialize_model(content, "model")


def test_newer_format_asks_for_upgrade(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 3)
        content = serialize_model([1])
    with pytest.raises(ProjectError, match="newer askless: upgrade"):
        deserialize_model(content, "model")


@pytest.mark.parametrize(
    ("original", "replacement"),
    [(np.float32(1.5).tobytes(), np.float32(2.5).tobytes()), (b"F32", b"I32"), (b"abc", b"abd")],
    ids=["tensor", "dtype", "tree"],
)
def test_changed_bytes_fail_checksum(original, replacement):
    content = serialize_model([np.array([1.5], np.float32), "abc"])
    with pytest.raises(ProjectError, match="checksum"):
        deserialize_model(content.replace(original, replacement), "model")


def test_every_truncation_is_rejected():
    content = serialize_model([np.ones(3)])
    for length in range(len(content)):
        with pytest.raises(ProjectError, match="damaged"):
            deserialize_model(content[:length], "model")


@pytest.mark.parametrize(
    "content",
    [b"name,city\nAcme,Leeds\n", safetensors.numpy.save({"weights": np.ones(3)})],
    ids=["csv", "safetensors"],
)
def test_foreign_file_is_rejected(content):
    with pytest.raises(ProjectError, match="model isn't an askless project or model"):
        deserialize_model(content, "model")


def test_missing_file_is_reported(tmp_path):
    with pytest.raises(ProjectError, match=r"can't read .*absent"):
        read_model_file(tmp_path / "absent")


@pytest.mark.parametrize("path", FORMAT1_PATHS, ids=lambda path: path.stem)
def test_format1_upgrade_equals_saving_again(path):
    """The upgrade supplies every key, so no format 1 model depends on a dataclass default."""

    def remove_tensor_names(node):
        if isinstance(node, dict):
            return {key: key != "array" and remove_tensor_names(node[key]) for key in node}
        return list(map(remove_tensor_names, node)) if isinstance(node, list) else node

    saved_tree = read_tree(serialize_model(read_model_file(path, import_all_modules)))
    upgraded_tree = upgrade_tree(read_tree(path.read_bytes()))
    assert remove_tensor_names(upgraded_tree) == remove_tensor_names(saved_tree)


def test_format1_upgrade_leaves_its_argument_unchanged():
    tree = read_tree(FORMAT1_PATHS[0].read_bytes())
    original_tree = deepcopy(tree)
    upgrade_tree(tree)
    assert tree == original_tree
