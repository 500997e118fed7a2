"""Load a model's configuration, tokenizer and weights, each on first use."""

from functools import cached_property
from pathlib import Path

from askless.core.errors import EncoderError
from askless.encoders.checkpoint import Checkpoint, TransformerConfig
from askless.encoders.families import Family
from askless.encoders.model_config import read_config
from askless.encoders.sources import SAFETENSORS_FILENAME, WEIGHTS_FILENAMES, ModelSource
from askless.encoders.tokenizer import TextTokenizer
from askless.encoders.weights import SafetensorsWeights


class ModelFiles:
    """The loaded files of a `source`, which an encoder shares with its fine-tuned versions.

    Every property raises `EncoderError` if a file is unavailable, invalid or unsupported. The
    configuration is checked first, so the weights of an unsupported model are not downloaded.
    """

    def __init__(self, source: ModelSource) -> None:
        self.source = source

    @property
    def config(self) -> TransformerConfig:
        """The architecture, pooling and prefix."""
        return self._settings[0]

    @cached_property
    def tokenizer(self) -> TextTokenizer:
        """The tokenizer in `tokenizer.json`."""
        config = self.config
        if (path := self.source.find_file("tokenizer.json")) is None:
            raise EncoderError(
                f"{self.source.location} has no tokenizer.json: load its tokenizer with "
                "transformers, and call save_pretrained to create one"
            )
        return TextTokenizer(path, config)

    @cached_property
    def weights_path(self) -> Path:
        """The safetensors file, or else the ONNX file."""
        _ = self.tokenizer
        if path := next(filter(None, map(self.source.find_file, WEIGHTS_FILENAMES)), None):
            return path
        raise EncoderError(
            f"{self.source.location} has neither {SAFETENSORS_FILENAME} nor onnx/model.onnx. "
            "askless loads no pickle, such as pytorch_model.bin: convert it to one safetensors file"
        )

    @property
    def has_checkpoint(self) -> bool:
        """Whether the weights are in a safetensors file."""
        return self.weights_path.name == SAFETENSORS_FILENAME

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """The weights in the safetensors file."""
        if not self.has_checkpoint:
            raise EncoderError(
                f"{self.source.location} has only an ONNX file: fine-tuning and entity extraction "
                f"need a model with {SAFETENSORS_FILENAME}"
            )
        config, family = self._settings
        return Checkpoint(config, SafetensorsWeights(self.weights_path, family, config.layer_count))

    @cached_property
    def _settings(self) -> tuple[TransformerConfig, Family]:
        return read_config(self.source.location, self.source.find_file)
