from pathlib import Path

import polars as pl

from askless.io.parquet import list_parquet_files
from askless.io.readers import read_partition_batches, read_table
from askless.io.source import FileSource


def write_partitions(root, relative_paths):
    for index, relative_path in enumerate(relative_paths):
        (root / relative_path).parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame({"id": [index]}).write_parquet(root / relative_path)


def test_partition_columns_and_natural_order(tmp_path):
    root = tmp_path / "run=1"
    write_partitions(
        root,
        [
            "zip=007/city=New%20York/part-2.parquet",
            "zip=007/city=New%20York/part-10.parquet",
            "zip=10/city=__HIVE_DEFAULT_PARTITION__/part-0.parquet",
            "_temporary/part-0.parquet",
        ],
    )
    assert read_table(FileSource(root)).frame.to_dict(as_series=False) == {
        "id": ["0", "1", "2"],
        "zip": ["007", "007", "10"],
        "city": ["New York", "New York", ""],
    }


def test_resolved_partition_of_a_relative_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_partitions(Path("data"), ["state=CA/0.parquet", "state=NY/0.parquet"])
    [batch] = read_partition_batches(
        FileSource("data"), list_parquet_files(Path("data"))[1].resolve()
    )
    assert batch.frame.to_dicts() == [{"id": "1", "state": "NY"}]
