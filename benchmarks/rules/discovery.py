"""The precision and recall of mined rules, when the learner is not given the hierarchy."""

from dataclasses import replace

from askless import Taxonomy
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.simulation import ClassifyDataset
from askless.taxonomy.rule_mining import RuleProposal, propose_rules
from benchmarks.datasets import load_classify_dataset
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

ANSWER_COUNT = 1_000
MIN_POSITIVE_COUNT = 30
MIN_RULE_PRECISION = 0.95


def measure_rule_mining(settings: Settings) -> Rows:
    """Count the parent links that are proposed, and the proposals that hold on the test set."""
    yield Header(["Set", "Parent links proposed", "Implications that hold", "Exclusions that hold"])
    for name in settings.select_sets(["rcv1", "reuters21578"]):
        dataset = load_classify_dataset(settings.data_directory, name)
        tree = dataset.taxonomy
        learner = replace(dataset, taxonomy=Taxonomy(tree.labels)).create_learner({}, 0)
        answer_questions(learner, dataset.get_answer, ANSWER_COUNT)
        _, label_states = learner.store.get_states_after(ANSWER_COUNT)
        proposals = propose_rules(learner.taxonomy, label_states)
        implications = [entry for entry in proposals if entry.kind == "implication"]
        exclusions = [entry for entry in proposals if entry.kind == "exclusion"]
        implied_pairs = {entry.labels for entry in implications}
        frequent_labels = tree.select_labels((label_states > 0).sum(axis=0) >= MIN_POSITIVE_COUNT)
        links = [(label, tree.parents[label]) for label in frequent_labels if tree.parents[label]]
        columns = (
            [link in implied_pairs for link in links],
            [_is_rule_valid(entry, dataset) for entry in implications],
            [_is_rule_valid(entry, dataset) for entry in exclusions],
        )
        yield name, *(f"{sum(column)} of {len(column)}" for column in columns)


def _is_rule_valid(proposal: RuleProposal, dataset: ClassifyDataset) -> bool:
    label_indices = list(map(dataset.taxonomy.get_label_index, proposal.labels))
    first, second = dataset.test_truth[:, label_indices].T
    outcomes = second[first] if proposal.kind == "implication" else (first ^ second)[first | second]
    return bool(outcomes.mean() >= MIN_RULE_PRECISION)
