"""The search for the slicers that cut the answered values from their nodes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

import regex

from askless.tasks.pages.document import Page
from askless.tasks.pages.features import END, START
from askless.tasks.pages.slicer import EXTENTS, PATTERNS, Slicer, find_last_node

MAX_DELIMITER_TOKENS = 3
MAX_SEED_COUNT = 3
MAX_EXAMPLE_COUNT = 30
MAX_RANKED_COUNT = 200
MAX_SEPARATOR_LENGTH = 8
MAX_CONTEXT_CHARACTERS = 80
_TOKEN = regex.compile(r"[\p{L}\p{M}]+|\d+|[^ ]")
_SHAPE_SUBSTITUTIONS = (
    (regex.compile(r"\d+(?:[.,]\d+)*"), "0"),
    (regex.compile(r"\p{L}[\p{L}\p{M} .'-]*"), "a"),
)


@dataclass(frozen=True)
class SliceExample:
    """A node with the spans of the values that start in it, which may be none."""

    page: Page
    node: int
    spans: list[tuple[int, int]]


def induce_slicers(
    examples: Sequence[SliceExample], unlabelled: Sequence[tuple[Page, int]]
) -> tuple[list[Slicer], float]:
    """Return the slicers that get the most `examples` right, best first, and the share right.

    Slicers that tie are ranked by how much their values on the `unlabelled` nodes are shaped like
    those of `examples`, and then by simplicity. Of those that agree there, only one is returned.
    """
    examples = examples[:: len(examples) // MAX_EXAMPLE_COUNT + 1]
    positives = [example for example in examples if example.spans]
    separators = _collect_separators(positives)
    seeds = sorted(positives, key=_is_whole_node)[:MAX_SEED_COUNT]
    candidates = dict.fromkeys(
        slicer for seed in seeds for slicer in _propose_slicers(seed, separators)
    )
    correct_counts = {
        slicer: sum(slicer.slice_node(entry.page, entry.node) == entry.spans for entry in examples)
        for slicer in candidates or [Slicer()]
    }
    best_count = max(correct_counts.values())
    slicers = [slicer for slicer, count in correct_counts.items() if count == best_count]
    slicers.sort(key=_measure_complexity)
    # Extents multiply the candidates, so only the simplest delimiters are tried with all of them.
    by_delimiters: dict[Slicer, list[Slicer]] = {}
    for slicer in slicers:
        by_delimiters.setdefault(replace(slicer, extent=""), []).append(slicer)
    simplest, *others = by_delimiters.values()
    slicers = [*simplest, *(variants[0] for variants in others[:MAX_RANKED_COUNT])]
    shapes = {_compute_shape(entry.page.text[a:b]) for entry in positives for a, b in entry.spans}
    by_output: dict[tuple[tuple[str, ...], ...], Slicer] = {}
    for slicer in slicers:
        output = tuple(
            tuple(page.text[start:end] for start, end in slicer.slice_node(page, node))
            for page, node in unlabelled
        )
        by_output.setdefault(output, slicer)
    outputs = list(by_output)
    if not all(map(_is_whole_node, positives)):
        outputs.sort(key=lambda output: -_score_output(output, shapes))
    return [by_output[output] for output in outputs], best_count / max(len(examples), 1)


def _is_whole_node(example: SliceExample) -> bool:
    return example.spans == [tuple(example.page.layout[example.node, [START, END]])]


def _collect_separators(examples: Sequence[SliceExample]) -> str:
    gaps = Counter(
        example.page.text[end:start]
        for example in examples
        for (_, end), (start, _) in pairwise(example.spans)
        if 0 < start - end <= MAX_SEPARATOR_LENGTH
    )
    return "\n".join(sorted(gaps, key=len, reverse=True))


def _propose_slicers(example: SliceExample, separators: str) -> Iterator[Slicer]:
    """Yield the slicers that reproduce `example`."""
    page, start, end = example.page, example.spans[0][0], example.spans[-1][1]
    node_start = int(page.layout[example.node, START])
    prefixes = _list_prefixes(page.text[node_start:start])
    extent_ends = {
        extent: int(page.layout[find_last_node(page, example.node, extent), END])
        for extent in EXTENTS
    }
    for extent, extent_end in extent_ends.items():
        is_exact = (node_start, extent_end) == (start, end)
        # Trimming a longer extent would only restate one that ends with the value.
        if extent_end < end or (extent_end > end and end in extent_ends.values()):
            continue
        suffixes = _list_suffixes(page.text[end:extent_end])
        for prefix, suffix, pattern in product(prefixes, suffixes, ["", *PATTERNS]):
            slicer = Slicer(extent, *prefix, *suffix, separators, pattern)
            is_redundant = is_exact and pattern
            if not is_redundant and (
                slicer.slice_text(page.text, node_start, extent_end) == example.spans
            ):
                yield slicer


def _list_prefixes(context: str) -> list[tuple[str, int]]:
    """Return each delimiter that ends `context`, with its possible `prefix_index`."""
    prefixes = [("", 0)]
    tail = context[-MAX_CONTEXT_CHARACTERS:]
    for token in list(_TOKEN.finditer(tail))[::-1][:MAX_DELIMITER_TOKENS]:
        for start in dict.fromkeys([len(tail[: token.start()].rstrip()), token.start()]):
            prefix = tail[start:]
            prefixes += [(prefix, context.count(prefix) - 1), (prefix, -1)]
    return prefixes


def _list_suffixes(context: str) -> list[tuple[str, bool]]:
    """Return each delimiter that starts `context`, with its possible `is_last_suffix`."""
    head = context[:MAX_CONTEXT_CHARACTERS]
    ends = [token.end() for token in _TOKEN.finditer(head)][:MAX_DELIMITER_TOKENS]
    texts = [head[: end + head.startswith(" ", end)] for end in ends]
    return [("", False), *product(texts, (False, True))]


def _measure_complexity(slicer: Slicer) -> tuple[int, ...]:
    """Prefer a caption as the prefix, no pattern, and a short suffix."""
    has_caption = any(map(str.isalpha, slicer.prefix))
    return (
        not has_caption,
        bool(slicer.pattern),
        slicer.prefix_index != 0,
        len(_TOKEN.findall(slicer.prefix)),
        len(slicer.suffix),
        list(EXTENTS).index(slicer.extent),
    )


def _compute_shape(text: str) -> str:
    for pattern, replacement in _SHAPE_SUBSTITUTIONS:
        text = pattern.sub(replacement, text)
    return text


def _score_output(output: Sequence[Sequence[str]], shapes: set[str]) -> float:
    """Score 2 for a node whose values have known shapes, 1 for other values and 0 for none."""
    return sum(
        1 + all(_compute_shape(value) in shapes for value in values) for values in output if values
    )
