"""Screen with ASReview's default model, in an environment of its own.

Standard input is JSON with `texts` and `runs`, each with `labels`, `seed_indices` and
`target_count`. Standard output has, for each run, the item indices in reading order.
"""

import json
import sys
from typing import Any

import numpy as np


class FoundCountStopper:
    """Stops a simulation at `target_count` positives."""

    def __init__(self, target_count: int) -> None:
        self._target_count = target_count

    def stop(self, results: Any, data: object) -> bool:
        return bool(results["label"].sum() >= self._target_count)


def main() -> None:
    import asreview
    import pandas as pd
    from asreview.models.models import get_ai_config

    request, orders = json.load(sys.stdin), []
    cycle = asreview.ActiveLearningCycle.from_meta(get_ai_config()["value"])
    matrix = cycle.transform(pd.DataFrame({"title": "", "abstract": request["texts"]}))
    for run in request["runs"]:
        simulation = asreview.Simulate(
            matrix,
            np.array(run["labels"], int),
            cycle,
            stopper=FoundCountStopper(run["target_count"]),
            skip_transform=True,
            print_progress=False,
        )
        simulation.label(run["seed_indices"])
        simulation.review()
        orders.append(simulation._results["record_id"].tolist())
    json.dump(orders, sys.stdout)


if __name__ == "__main__":
    main()
