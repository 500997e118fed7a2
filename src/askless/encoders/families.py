"""The supported model families, and how each names its weights."""

from dataclasses import dataclass, field, replace

_BERT_MODULES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "intermediate": "intermediate.dense",
    "output": "output.dense",
    "output_norm": "output.LayerNorm",
}
_MPNET_MODULES = _BERT_MODULES | {
    "query": "attention.attn.q",
    "key": "attention.attn.k",
    "value": "attention.attn.v",
    "attention_output": "attention.attn.o",
    "attention_norm": "attention.LayerNorm",
}
_DISTILBERT_MODULES = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "attention_output": "attention.out_lin",
    "attention_norm": "sa_layer_norm",
    "intermediate": "ffn.lin1",
    "output": "ffn.lin2",
    "output_norm": "output_layer_norm",
}


@dataclass(frozen=True)
class Family:
    """The differences between architectures that share BERT's computation.

    Attributes
    ----------
    modules : dict[str, str]
        The name of each of a layer's modules in the model's own files.
    layer_prefix : str
        What precedes a layer's index in the names of its tensors.
    positions_follow_padding : bool
        Whether the first token's position is the padding token's id plus one, and not zero.
    has_token_types, has_relative_bias : bool
    config_aliases : dict[str, str]
        For a key of BERT's `config.json`, this family's key.
    """

    modules: dict[str, str]
    layer_prefix: str = "encoder.layer"
    positions_follow_padding: bool = False
    has_token_types: bool = True
    has_relative_bias: bool = False
    config_aliases: dict[str, str] = field(default_factory=dict)


_ROBERTA = Family(_BERT_MODULES, positions_follow_padding=True)
FAMILIES = {
    "bert": Family(_BERT_MODULES),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "distilbert": Family(
        _DISTILBERT_MODULES,
        "transformer.layer",
        has_token_types=False,
        config_aliases={
            "num_hidden_layers": "n_layers",
            "num_attention_heads": "n_heads",
            "hidden_size": "dim",
            "hidden_act": "activation",
        },
    ),
    "mpnet": replace(
        _ROBERTA, modules=_MPNET_MODULES, has_token_types=False, has_relative_bias=True
    ),
}
"""The families by `model_type` in `config.json`."""
