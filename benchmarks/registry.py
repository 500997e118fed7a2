"""The function behind each `python -m benchmarks GROUP NAME`. It is imported on first use."""

from collections.abc import Callable
from pkgutil import resolve_name

from benchmarks.settings import Settings
from benchmarks.tables import Rows

type Benchmark = Callable[[Settings], Rows]

BENCHMARKS = {
    "quality": {
        "labels": "quality.curves:measure_labels",
        "tuned": "quality.tuning:measure_tuning",
        "yes_no": "quality.curves:measure_yes_no",
        "dedupe": "quality.curves:measure_dedupe",
        "segment": "quality.curves:measure_segment",
        "calibration": "quality.reliability:measure_calibration",
        "yes_no_calibration": "quality.reliability:measure_yes_no_calibration",
        "audit": "quality.reliability:measure_audits",
        "acceptance": "quality.acceptance:measure_acceptance",
        "proposals": "quality.proposals:measure_proposals",
        "hidden_classes": "quality.proposals:measure_hidden_classes",
        "confidence": "quality.reliability:measure_confidence",
        "wrong_answers": "quality.reliability:measure_wrong_answers",
    },
    "baselines": {
        "labels": "baselines.classify:measure_labels",
        "setfit": "quality.tuning:measure_setfit",
        "yes_no": "baselines.classify:measure_yes_no",
        "dedupe": "baselines.dedupe:measure_splink",
        "segment": "baselines.segment:measure_crfsuite",
    },
    "machine": {
        "evidence": "machine.evidence:measure_evidence",
        "few_calls": "machine.evidence:measure_few_calls",
        "server": "machine.server:measure_server",
        "wrong_labels": "machine.wrong_labels:compare_reads",
    },
    "dedupe": {
        "recall": "quality.dedupe_audits:measure_recall_intervals",
        "stability": "quality.dedupe_audits:measure_stability",
        "long_list": "peers.long_list:compare_long_list",
    },
    "rules": {
        "discovery": "rules.discovery:measure_rule_mining",
        "late_labels": "rules.late_labels:measure_late_labels",
        "relations": "rules.relations:measure_relations",
        "speed": "rules.speed:measure_rule_cost",
    },
    "peers": {
        "classify": "peers.classify:compare_speed",
        "dedupe": "peers.dedupe:compare_speed",
        "segment": "peers.segment:compare_speed",
        "screening": "peers.screening:compare_reads",
        "encoding": "peers.encoding:compare_speed",
        "semisupervised": "peers.semisupervised:compare_speed",
    },
    "entities": {
        "quality": "entities.quality:measure_quality",
        "confidence": "entities.quality:measure_confidence",
        "pipeline": "entities.speed:compare_pipeline",
        "scale": "entities.speed:measure_scale",
    },
    "pages": {
        "sites": "pages.quality:measure_sites",
        "peers": "pages.quality:measure_peers",
        "generated": "pages.quality:measure_generated",
        "speed": "pages.speed:compare_speed",
        "latency": "pages.speed:measure_latency",
    },
    "numerics": {
        "lbfgs": "numerics:compare_lbfgs",
        "truncated_svd": "numerics:compare_truncated_svd",
        "kmeans": "numerics:compare_kmeans",
        "neighbours": "numerics:compare_neighbours",
    },
    "scale": {
        "classify": "scale:measure_classify",
        "dedupe": "scale:measure_dedupe",
        "segment": "scale:measure_segment",
        "proposals": "quality.proposals:measure_speed",
        "thousand_labels": "scale:measure_thousand_labels",
    },
    "waits": {
        "first_use": "waits:measure_first_use",
        "reuse": "waits:measure_reuse",
        "many_answers": "waits:measure_many_answers",
    },
    "serving": {
        "speed": "serving:compare_speed",
        "load": "serving:measure_load",
    },
    "faults": {
        "limits": "faults.limits:exceed_limits",
        "server_kills": "faults.kills:kill_servers",
        "command_kills": "faults.kills:kill_commands",
        "fuzz_rules": "faults.fuzzing:fuzz_rules",
        "fuzz_taxonomies": "faults.fuzzing:fuzz_taxonomies",
        "fuzz_imports": "faults.fuzzing:fuzz_imports",
    },
    "reproduce": {
        "figure_1": "reproduce.zhang:reproduce_figure_1",
        "figure_2": "reproduce.zhang:reproduce_figure_2",
        "deduplication": "reproduce.deduplication:reproduce_deduplication",
        "tagging": "reproduce.tagging:reproduce_tagging",
        "em": "reproduce.em:reproduce_em",
    },
}


def load_benchmark(group: str, name: str) -> Benchmark:
    """Import and return the function of one command."""
    return resolve_name(f"benchmarks.{BENCHMARKS[group][name]}")
