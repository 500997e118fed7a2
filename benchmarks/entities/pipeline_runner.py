"""Time a transformers token-classification pipeline on the JSON on standard input.

It runs in its own environment, because transformers needs an older tokenizers than askless does.
The head is untrained, which doesn't change the encoder's work.
"""

import json
import sys
import time


def main() -> None:
    """Print the CPU seconds for each batch size, as JSON."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

    request = json.load(sys.stdin)
    name, revision, texts = request["model"], request["revision"], request["texts"]
    model = AutoModelForTokenClassification.from_pretrained(
        name, revision=revision, id2label={0: "O", 1: "B-x", 2: "I-x"}
    )
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    tag_texts = pipeline(
        "token-classification", model, tokenizer=tokenizer, aggregation_strategy="simple"
    )
    torch.set_num_threads(1)  # Idle threads would spin, and add CPU time.
    tag_texts(texts[:2])
    durations = []
    for batch_size in request["batch_sizes"]:
        start_time = time.process_time()
        tag_texts(sorted(texts, key=len), batch_size=batch_size)
        durations.append(time.process_time() - start_time)
    print(json.dumps(durations))


if __name__ == "__main__":
    main()
