"""Read a taxonomy file of any supported format."""

from askless.io.source import FileSource
from askless.taxonomy.arguments import TaxonomyArguments
from askless.taxonomy.builder import TaxonomyBuilder
from askless.taxonomy.table_reader import read_taxonomy_table
from askless.taxonomy.yaml_reader import read_taxonomy_yaml

_YAML_SUFFIXES = (".yaml", ".yml", ".json")


def read_taxonomy(source: FileSource, exclusive: bool = False) -> TaxonomyArguments:
    """Read YAML, a table, or `A > B > C` lines.

    Parameters
    ----------
    source : FileSource
        The file and its read options.
    exclusive : bool, default False
        If True, all siblings exclude each other, whatever the file says.

    Returns
    -------
    TaxonomyArguments
        The keyword arguments of `Taxonomy`.
    """
    builder = TaxonomyBuilder(source)
    if source.suffix in _YAML_SUFFIXES:
        read_taxonomy_yaml(builder)
    else:
        read_taxonomy_table(builder)
    if exclusive:
        builder.exclusive.update(builder.paths)
    return builder.build_arguments()
