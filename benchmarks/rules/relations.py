"""How many answers a relation needs, with and without a rule about its arguments' types."""

import random
from dataclasses import dataclass

from sklearn.metrics import average_precision_score

from askless import HasLabel, HasRelation, RelationClassifier, Taxonomy
from askless.evaluation.simulation import answer_questions
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

TYPE_WORDS = {
    "politician": ["party", "elected", "senate", "campaign"],
    "city": ["river", "harbour", "district", "census"],
    "firm": ["shares", "profit", "brand", "factory"],
    "team": ["league", "coach", "season", "stadium"],
}
RELATION_VERBS = ["leads", "runs", "heads"]
OTHER_VERBS = ["visited", "praised", "left", "sued"]
NOISE_WORDS = [f"w{index}" for index in range(300)]
ITEM_COUNT = 300
PAIR_COUNT = 1_500
POSITIVE_PAIR_COUNT = 100
MIN_AVERAGE_PRECISION = 0.9
MAX_ANSWER_COUNT = 600
SCORING_INTERVAL = 20


@dataclass(frozen=True)
class RelationDataset:
    """Items with their types, and pairs with their sentences and true values of `mayor_of`."""

    texts: list[str]
    item_types: list[str]
    pairs: list[dict[str, int | str]]
    truth: dict[tuple[int, int], bool]

    def get_answer(self, question: HasLabel | HasRelation) -> bool:
        """Return the true answer to `question`."""
        if isinstance(question, HasRelation):
            return self.truth[question.left, question.right]
        return self.item_types[question.item] == question.label


def measure_relations(settings: Settings) -> Rows:
    """Count the answers to `MIN_AVERAGE_PRECISION`, for each seed."""
    yield Header(["Rule on the argument types", "Answers, by seed"])
    for is_typed in (True, False):
        counts = [_count_answers(is_typed, seed) for seed in range(settings.seed_count)]
        yield "yes" if is_typed else "no", ", ".join(map(str, counts))


def _generate_dataset(seed: int) -> RelationDataset:
    rng, type_count = random.Random(seed), len(TYPE_WORDS)
    item_types = list(TYPE_WORDS) * (ITEM_COUNT // type_count)
    texts = [
        " ".join([*rng.sample(TYPE_WORDS[item_type], 1), *rng.sample(NOISE_WORDS, 5)])
        for item_type in item_types
    ]
    politicians, cities = range(0, ITEM_COUNT, type_count), range(1, ITEM_COUNT, type_count)
    truth = {
        (rng.choice(politicians), rng.choice(cities)): True for _ in range(POSITIVE_PAIR_COUNT)
    }
    while len(truth) < PAIR_COUNT:
        truth.setdefault(tuple(rng.sample(range(ITEM_COUNT), 2)), False)
    pairs = []
    for (left, right), is_positive in truth.items():
        # The verb decides only between a politician and a city. Elsewhere it is noise.
        if left in politicians and right in cities:
            verbs = RELATION_VERBS if is_positive else OTHER_VERBS
        else:
            verbs = RELATION_VERBS + OTHER_VERBS
        sentence = " ".join([rng.choice(verbs), *rng.sample(NOISE_WORDS, 2)])
        pairs.append({"left": left, "right": right, "text": sentence})
    return RelationDataset(texts, item_types, pairs, truth)


def _count_answers(is_typed: bool, seed: int) -> int:
    dataset = _generate_dataset(seed)
    texts, pairs = dataset.texts, dataset.pairs
    if not is_typed:
        pairs = [pair | {"x": texts[pair["left"]], "y": texts[pair["right"]]} for pair in pairs]
    consequent = "politician(x) and city(y)" if is_typed else "thing(x)"
    rules = ["thing", f"mayor_of(x, y) implies {consequent}"]
    taxonomy = Taxonomy(["thing", *TYPE_WORDS], [list(TYPE_WORDS)], rules)
    learner = RelationClassifier(texts, taxonomy, pairs, features="words", seed=seed)
    expected = list(dataset.truth.values())
    for answer_count in range(0, MAX_ANSWER_COUNT, SCORING_INTERVAL):
        probabilities = learner.relation_proba()["mayor_of"]
        if average_precision_score(expected, probabilities) >= MIN_AVERAGE_PRECISION:
            return answer_count
        answer_questions(learner, dataset.get_answer, SCORING_INTERVAL)
    return MAX_ANSWER_COUNT
