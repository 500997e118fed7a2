"""Train SetFit on the JSON on standard input, and write its test scores to a file.

It runs in its own environment, because transformers needs an older tokenizers than askless does.
"""

import json
import sys
import tempfile
import time

ITERATION_COUNT = 5
"""The number of positive and of negative pairs for each answer."""


def main() -> None:
    """Write the training time and the scores, as JSON, to the path in the first argument."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    request = json.load(sys.stdin)
    strategy = "one-vs-rest" if isinstance(request["targets"][0], list) else None
    model = SetFitModel.from_pretrained(request["model"], multi_target_strategy=strategy)
    examples = Dataset.from_dict({"text": request["texts"], "label": request["targets"]})
    with tempfile.TemporaryDirectory() as output_directory:
        arguments = TrainingArguments(
            output_directory, num_iterations=ITERATION_COUNT, save_strategy="no", report_to="none"
        )
        start_time = time.perf_counter()
        Trainer(model, arguments, train_dataset=examples).train()
        seconds = time.perf_counter() - start_time
    scores = model.predict_proba(request["test_texts"], as_numpy=True)
    with open(sys.argv[1], "w") as file:
        json.dump({"seconds": seconds, "scores": scores.tolist()}, file)


if __name__ == "__main__":
    main()
