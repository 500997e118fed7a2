from types import SimpleNamespace

import numpy as np
import pytest

import askless
from askless.core.cache import DEFAULT_LIMIT_MB, open_cache
from askless.encoders.adapter import PROBE_TEXTS
from askless.encoders.cache import encode_with_cache
from askless.encoders.registry import ENCODERS


class LengthEncoder:
    name = "lengths"

    def __init__(self, weight=1, dimension_count=2):
        self.weight, self.dimension_count, self.encoded_texts = weight, dimension_count, []

    def encode(self, texts):
        self.encoded_texts += [text for text in texts if text not in PROBE_TEXTS]
        return [[len(text)] + [self.weight] * (self.dimension_count - 1) for text in texts]


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKLESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ASKLESS_CACHE_LIMIT_MB", raising=False)
    yield tmp_path / "cache"
    ENCODERS.pop(LengthEncoder.name, None)


def get_total_size(directory):
    return sum(path.stat().st_size for path in directory.iterdir())


def test_no_text_is_encoded_twice():
    encode_with_cache(LengthEncoder(), ["a", "bb", "a"])
    assert encode_with_cache(encoder := LengthEncoder(), ["ccc", "bb"]).tolist() == [[3, 1], [2, 1]]
    assert encoder.encoded_texts == ["ccc"]


def test_retrained_weights_get_new_vectors():
    askless.register_encoder(encoder := LengthEncoder())
    encode_with_cache(ENCODERS["lengths"], ["a"])
    encoder.weight = 2
    assert encode_with_cache(ENCODERS["lengths"], ["a"]).tolist() == [[1, 2]]
    assert encode_with_cache(LengthEncoder(3), ["a"]).tolist() == [[1, 3]]


def test_retraining_in_place_does_not_alter_vectors_of_previous_weights():
    askless.register_encoder(encoder := LengthEncoder(1))
    encode_with_cache(ENCODERS["lengths"], ["a"])
    encoder.weight = 2
    encode_with_cache(ENCODERS["lengths"], ["bb"])
    assert encode_with_cache(LengthEncoder(1), ["bb"]).tolist() == [[2, 1]]


def test_declared_fingerprint_replaces_probing():
    first, second = LengthEncoder(1), LengthEncoder(2)
    first.fingerprint = second.fingerprint = "v1"
    encode_with_cache(first, ["a"])
    assert encode_with_cache(second, ["a"]).tolist() == [[1, 1]]
    second.fingerprint = "v2"
    assert encode_with_cache(second, ["a"]).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "look_up", [dict.__getitem__, lambda table, text: table.get(text, [0])], ids=["raise", "zero"]
)
def test_lookup_table_encoders_share_no_vectors(look_up):
    for table in ({"a": [1]}, {"a": [2]}):
        encoder = SimpleNamespace(
            name="table", encode=lambda texts, table=table: [look_up(table, t) for t in texts]
        )
        assert encode_with_cache(encoder, ["a"]).tolist() == [table["a"]]


def test_wrong_output_shape_is_rejected():
    with pytest.raises(askless.EncoderError, match=r"shape \(1, 2\) for 2 texts"):
        encode_with_cache(SimpleNamespace(name="short", encode=lambda _: [[1, 2]]), ["a", "b"])


def test_store_false_reads_without_writing(cache_directory):
    assert encode_with_cache(LengthEncoder(), [], store=False).shape == (0, 2)
    assert not cache_directory.exists()
    encode_with_cache(LengthEncoder(), ["a"])
    [path] = cache_directory.iterdir()
    content = path.read_bytes()
    vectors = encode_with_cache(encoder := LengthEncoder(), ["a", "bb"], store=False)
    assert vectors.tolist() == [[1, 1], [2, 1]]
    assert encoder.encoded_texts == ["bb"]
    assert path.read_bytes() == content


def test_cache_is_private_and_replaces_legacy_files(cache_directory):
    cache_directory.mkdir()
    for name in ("vectors-0123456789ab.sqlite", "vectors-mine.sqlite"):
        (cache_directory / name).touch()
    encode_with_cache(LengthEncoder(), ["a"])
    assert {p.name for p in cache_directory.iterdir()} == {"cache.sqlite", "vectors-mine.sqlite"}
    assert (cache_directory / "cache.sqlite").stat().st_mode & 0o777 == 0o600


def test_least_recently_used_entry_is_evicted(cache_directory, monkeypatch):
    monkeypatch.setenv("ASKLESS_CACHE_LIMIT_MB", "1")
    with open_cache() as cache:
        cache.write_entries({b"first": bytes(400_000)})
        cache.write_entries({b"second": bytes(400_000)})
    with open_cache() as cache:
        cache.read_entries([b"first"])
    with open_cache() as cache:
        cache.write_entries({b"third": bytes(400_000)})
        cache.write_entries({b"oversized": bytes(1_000_000)})
        entries = cache.read_entries([b"first", b"second", b"third", b"oversized"])
    assert entries.keys() == {b"first", b"third"}
    assert get_total_size(cache_directory) <= 1_000_000


def test_default_limit_fits_two_million_vectors_and_lower_limit_shrinks_file(
    cache_directory, monkeypatch
):
    texts = [str(index) for index in range(5_000)]
    expected = encode_with_cache(LengthEncoder(dimension_count=384), texts)
    assert get_total_size(cache_directory) / len(texts) * 2 < DEFAULT_LIMIT_MB
    monkeypatch.setenv("ASKLESS_CACHE_LIMIT_MB", "1")
    vectors = encode_with_cache(LengthEncoder(dimension_count=384), texts)
    np.testing.assert_array_equal(vectors, expected)
    assert get_total_size(cache_directory) <= 1_000_000


@pytest.mark.parametrize("value", ["2GB", "-1", "nan", "inf"])
def test_invalid_limit_is_rejected(monkeypatch, value):
    monkeypatch.setenv("ASKLESS_CACHE_LIMIT_MB", value)
    with pytest.raises(askless.InputError, match="ASKLESS_CACHE_LIMIT_MB"):
        encode_with_cache(LengthEncoder(), ["a"])


def test_unstored_vectors_are_reused_from_memory(cache_directory):
    encode_with_cache(LengthEncoder(), ["unstored"], store=False)
    vectors = encode_with_cache(encoder := LengthEncoder(), ["unstored"], store=False)
    assert vectors[0, 0] == 8
    assert encoder.encoded_texts == []
    assert not list(cache_directory.glob("*"))
