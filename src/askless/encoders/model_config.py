"""Read the configuration files of transformers and sentence-transformers."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from askless.core.errors import EncoderError
from askless.encoders.checkpoint import Activation, Pooling, TransformerConfig
from askless.encoders.families import FAMILIES, Family

type FileLookup = Callable[[str], Path | None]
"""Returns the path of one of the model's files, or None if the model has no such file."""

E5_NAME = re.compile(r"(?<![a-z0-9])e5-(small|base|large)", re.IGNORECASE)
"""E5's model cards require the prefix "query: " for features, but its files don't declare it."""
_ACTIVATIONS: dict[str, Activation] = {
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
}
_POOLINGS: dict[str, Pooling] = {
    "mean": "mean",
    "mean_tokens": "mean",
    "cls": "cls",
    "cls_token": "cls",
    "max": "max",
    "max_tokens": "max",
}
_MODULE_TYPES = ("Transformer", "Pooling", "Normalize")
_DEFAULT_EPSILON = 1e-12


def read_config(model_name: str, find_file: FileLookup) -> tuple[TransformerConfig, Family]:
    """Return a model's settings and family. Only JSON is read, and no class is imported.

    Parameters
    ----------
    model_name : str
        The Hub name or the directory.
    find_file : Callable[[str], Path or None]

    Returns
    -------
    tuple[TransformerConfig, Family]

    Raises
    ------
    EncoderError
        If the model is unsupported, or a file is malformed.
    """
    try:
        return _parse_config(model_name, find_file)
    except (AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        reason = f"its configuration has no {error}" if isinstance(error, KeyError) else error
        raise EncoderError(f"can't use {model_name} as a text encoder: {reason}") from None


def _parse_config(model_name: str, find_file: FileLookup) -> tuple[TransformerConfig, Family]:
    def read_json(filename: str) -> Any:
        path = find_file(filename)
        try:
            return json.loads(path.read_bytes()) if path else {}
        except ValueError as error:
            raise ValueError(f"{filename} is not valid JSON ({error})") from None

    if not (model := read_json("config.json")):
        raise ValueError("it has no config.json")
    family = _get_family(model)
    model |= {key: model[alias] for key, alias in family.config_aliases.items()}
    modules = _get_module_paths(read_json("modules.json"))
    pooling = read_json(f"{modules['Pooling']}/config.json") if "Pooling" in modules else {}
    if "Pooling" in modules and not pooling:
        raise ValueError(f"it has no {modules['Pooling']}/config.json")
    prefix = _get_prefix(model_name, read_json("config_sentence_transformers.json"))
    if prefix and not pooling.get("include_prompt", True):
        raise ValueError("pooling with include_prompt=false is not supported")
    sentence = read_json("sentence_bert_config.json")
    position_offset = (
        int(model.get("pad_token_id", 1)) + 1 if family.positions_follow_padding else 0
    )
    position_count = int(model["max_position_embeddings"]) - position_offset
    declared_length = sentence.get("max_seq_length") or read_json("tokenizer_config.json").get(
        "model_max_length"
    )
    config = TransformerConfig(
        layer_count=int(model["num_hidden_layers"]),
        head_count=int(model["num_attention_heads"]),
        hidden_size=int(model["hidden_size"]),
        layer_norm_epsilon=float(model.get("layer_norm_eps", _DEFAULT_EPSILON)),
        activation=_ACTIVATIONS[model["hidden_act"]],
        position_offset=position_offset,
        pooling=_get_pooling(pooling),
        prefix=prefix,
        max_token_count=int(min(declared_length or position_count, position_count)),
        normalizes="Normalize" in modules,
        lowercases=bool(sentence.get("do_lower_case")),
    )
    if min(config.layer_count, config.head_count, config.hidden_size, config.max_token_count) < 1:
        raise ValueError("a size in its configuration is not positive")
    return config, family


def _get_family(model: dict[str, Any]) -> Family:
    if (family := FAMILIES.get(model_type := model.get("model_type", ""))) is None:
        raise ValueError(f"its model_type is {model_type!r}: expected one of {', '.join(FAMILIES)}")
    if "AutoModel" in model.get("auto_map", {}):
        raise ValueError("it requires its own code (auto_map), which askless never runs")
    if (positions := model.get("position_embedding_type") or "absolute") != "absolute":
        raise ValueError(f"its position_embedding_type is {positions!r}: expected 'absolute'")
    if model.get("is_decoder"):
        raise ValueError("it is a decoder")
    activation = model[family.config_aliases.get("hidden_act", "hidden_act")]
    if activation not in _ACTIVATIONS:
        raise ValueError(f"its activation is {activation!r}: expected gelu or relu")
    return family


def _get_module_paths(modules: list[dict[str, str]]) -> dict[str, str]:
    paths = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    for module in modules:
        package, *_, module_type = module["type"].split(".")
        if package != "sentence_transformers" or module_type not in _MODULE_TYPES:
            raise ValueError(
                f"it has the module {module['type']}: expected only {', '.join(_MODULE_TYPES)}"
            )
    if paths.get("Transformer"):
        raise ValueError(f"its transformer is in the subdirectory {paths['Transformer']!r}")
    if not re.fullmatch(r"\w*Pooling\w*", paths.get("Pooling", "1_Pooling")):
        raise ValueError(f"its pooling path {paths['Pooling']!r} is not of the form 1_Pooling")
    return paths


def _get_pooling(settings: dict[str, Any]) -> Pooling:
    flags = [
        key.removeprefix("pooling_mode_")
        for key, value in settings.items()
        if key.startswith("pooling_mode_") and value
    ]
    modes = settings.get("pooling_mode") or flags or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS:
        raise ValueError(f"its pooling is {mode!r}: expected mean, cls or max")
    return _POOLINGS[mode]


def _get_prefix(model_name: str, settings: dict[str, Any]) -> str:
    """Return the model's prompt for classification, or else its default prompt."""
    prompts = {name.lower(): prompt for name, prompt in (settings.get("prompts") or {}).items()}
    default_name = (settings.get("default_prompt_name") or "").lower()
    implicit = "query: " if E5_NAME.search(Path(model_name).name) else ""
    return str(prompts.get("classification") or prompts.get(default_name) or implicit)
