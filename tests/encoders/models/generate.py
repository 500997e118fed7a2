"""Generate a tiny random model of each family, and its reference outputs in `expected.npz`.

Run it with an interpreter that has torch and sentence-transformers. The tests need neither.
"""

import json
import shutil
import string
from pathlib import Path

MODELS_DIRECTORY = Path(__file__).parent
TEXTS = [
    "the cat sat",
    "",
    "Refund the order, then the café!",
    "the other thing is in the garden and then " * 8,
]
LETTERS = string.ascii_lowercase + ",!:"
SIZES = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2}


def create_tokenizer(family):
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    special_tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family == "xlm-roberta":
        pieces = [*special_tokens, "▁", "▁the", "in", *LETTERS, "R", "é"]
        return transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    if family == "roberta":
        tokens = [*special_tokens, *sorted(ByteLevel.alphabet()), "he", "Ġt", "Ġthe"]
        merges = [("h", "e"), ("Ġ", "t"), ("Ġt", "he")]
        vocabulary = {token: index for index, token in enumerate(tokens)}
        return transformers.RobertaTokenizer(vocab=vocabulary, merges=merges)
    if family == "mpnet":
        tokenizer_type = transformers.MPNetTokenizer
        special_tokens[3] = "[UNK]"
    else:
        tokenizer_type = transformers.BertTokenizer
        special_tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = [*special_tokens, "the", *LETTERS, *(f"##{letter}" for letter in LETTERS)]
    return tokenizer_type(vocab={token: index for index, token in enumerate(tokens)})


def save_transformer(family, directory, **settings):
    import torch
    import transformers

    tokenizer = create_tokenizer(family)
    settings |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 12}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), **SIZES, **settings
    )
    tokenizer.model_max_length = config.max_position_embeddings - 2
    # A task head puts a prefix before the name of every tensor.
    model = transformers.AutoModelForTokenClassification.from_config(config)
    torch.manual_seed(0)
    for name, parameter in model.named_parameters():
        is_scale = name.lower().endswith("norm.weight")
        torch.nn.init.normal_(parameter, mean=float(is_scale), std=0.3)
    model.to(torch.bfloat16 if family == "roberta" else torch.float32).save_pretrained(directory)
    tokenizer.save_pretrained(directory)


def generate_model(family, pooling, normalizes=False, prompt=None, **settings):
    import numpy as np
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    directory = MODELS_DIRECTORY / family
    shutil.rmtree(directory, ignore_errors=True)
    save_transformer(family, directory, **settings)
    layers = [
        modules.Transformer(str(directory), model_kwargs={"dtype": torch.float32}),
        modules.Pooling(SIZES["hidden_size"], pooling or "mean"),
        *([modules.Normalize()] if normalizes else []),
    ]
    prompts = {"prompts": {"query": prompt}, "default_prompt_name": "query"} if prompt else {}
    model = SentenceTransformer(modules=layers, device="cpu", **prompts).eval()
    if pooling:
        model.save(str(directory), create_model_card=False)
    expected = {"vectors": model.encode(TEXTS), "texts": np.array(TEXTS)}
    for index, text in enumerate(TEXTS):
        inputs = model.tokenizer((prompt or "") + text, truncation=True, return_tensors="pt")
        with torch.no_grad():
            states = layers[0].auto_model(**inputs, output_hidden_states=True).hidden_states
        expected[f"ids_{index}"] = inputs["input_ids"][0].numpy()
        expected[f"states_{index}"] = torch.cat(states).numpy()
    np.savez_compressed(directory / "expected.npz", **expected)
    tokenizer_path = directory / "tokenizer.json"
    tokenizer_path.write_text(json.dumps(json.loads(tokenizer_path.read_bytes())))


if __name__ == "__main__":
    generate_model("bert", "mean", normalizes=True, prompt="query: ", max_position_embeddings=40)
    generate_model("roberta", None, max_position_embeddings=42, type_vocab_size=1)
    generate_model("xlm-roberta", "cls", max_position_embeddings=42, hidden_act="gelu_new")
    generate_model("distilbert", "max", max_position_embeddings=40, activation="relu")
    generate_model("mpnet", "mean", max_position_embeddings=142)
