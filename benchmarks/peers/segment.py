"""The throughput of trained parsers, from raw strings."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

from askless.evaluation.simulation import answer_questions
from benchmarks.baselines.segment import describe_word, train_parser
from benchmarks.datasets import load_segment_dataset
from benchmarks.processes import measure_seconds
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

ANSWER_COUNT = 100
TEXT_COUNT = 20_000
REPEAT_COUNT = 2


def compare_speed(settings: Settings) -> Rows:
    """Report the faster of two runs. The address parsers use the models that they ship with."""
    import fastaddress
    import usaddress

    def parse_each(parse_text: Callable[[str], object], texts: Sequence[str]) -> None:
        for text in texts:
            try:
                parse_text(text)
            except usaddress.RepeatedLabelError, fastaddress.RepeatedLabelError:
                continue

    yield Header(["Set", "Tool", "Strings per second"])
    for name in settings.select_sets(["us-addresses", "cora-refs"]):
        dataset = load_segment_dataset(settings.data_directory, name)
        learner = dataset.create_learner({}, 0)
        answer_questions(learner, dataset.get_answer, ANSWER_COUNT)
        predictor = learner.trained()
        examples = islice(zip(dataset.pool, dataset.truth, strict=True), ANSWER_COUNT)
        tools = {
            "askless, spans": predictor.predict,
            "askless, table": predictor.table,
            "CRFsuite": partial(parse_each, train_parser(examples, describe_word)),
        }
        if name == "us-addresses":
            tools["usaddress"] = partial(parse_each, usaddress.tag)
            tools["fastaddress"] = partial(parse_each, fastaddress.tag)
        texts = random.Random(0).choices(dataset.test, k=TEXT_COUNT)
        for tool, parse_texts in tools.items():
            seconds = min(measure_seconds(parse_texts, texts) for _ in range(REPEAT_COUNT))
            yield name, tool, round(TEXT_COUNT / seconds)
