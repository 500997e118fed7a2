"""A model's tokenizer, with its prefix and its truncation."""

from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

from askless.core.errors import EncoderError
from askless.encoders.checkpoint import TransformerConfig
from askless.encoders.offsets import align_byte_tokens, align_tokens

_MAX_CHARACTERS_PER_TOKEN = 32
"""Bounds the work for a long text, whose tokens past the limit would be discarded."""
_NON_LATIN_LETTER = regex.compile(r"[\p{L}--\p{Latin}]", regex.VERSION1)
_VOCABULARY_SAMPLE_SIZE = 2_000
_MIN_NON_LATIN_FRACTION = 0.15
"""English BERT's vocabulary has 6%, which are single characters. XLM-R's has more than half."""
_UNKNOWN_TOKENS = ("[UNK]", "<unk>")


class TextTokenizer:
    """Converts texts to token ids. Threads can share it.

    Parameters
    ----------
    path : Path
        A `tokenizer.json`.
    config : TransformerConfig

    Raises
    ------
    EncoderError
        If the file is invalid.
    """

    def __init__(self, path: Path, config: TransformerConfig) -> None:
        import tokenizers

        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(path))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(config.max_token_count)
            self._compiled = tokenizer.compile()
        except Exception as error:  # the library raises bare Exception
            raise EncoderError(f"can't read {path} ({error}): replace that file") from None
        self._config = config
        self._continuation_prefix = getattr(tokenizer.model, "continuing_subword_prefix", "") or ""

    def tokenize_text(self, text: str) -> NDArray[np.int64]:
        """Return the ids of the prefixed and truncated text, with its special tokens."""
        text = self._prepare_text(text)
        return np.array(
            self._compiled.encode(text.lower() if self._config.lowercases else text).ids, np.int64
        )

    def tokenize_word(self, word: str) -> list[int]:
        """Return the ids of `word` after a space, without the prefix and special tokens."""
        text = f" {word.lower() if self._config.lowercases else word}"
        return self._compiled.encode(text, add_special_tokens=False).ids

    def compute_offsets(self, text: str, token_ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the start and end in `text` of each of `token_ids`, with shape (tokens, 2).

        The span is empty for special tokens, the prefix's tokens and whitespace.
        """
        tokenize = self._compiled.tokenize
        special_tokens = tokenize("")
        leading_count = min(len(special_tokens), 1)
        rows = slice(leading_count, len(token_ids) - len(special_tokens) + leading_count)
        tokens = [
            None if token in _UNKNOWN_TOKENS else token.removeprefix(self._continuation_prefix)
            for token in self._compiled.decode_tokens(token_ids[rows].tolist())
        ]
        offsets = np.zeros((len(token_ids), 2), np.int64)
        if "Ġ" in "".join(tokenize("a a")):
            offsets[rows] = align_byte_tokens(self._prepare_text(text), tokens)
        else:
            strips_accents = tokenize("é") == tokenize("e")
            offsets[rows] = align_tokens(self._prepare_text(text), tokens, strips_accents)
        return (offsets - len(self._config.prefix)).clip(min=0)

    def has_latin_vocabulary(self) -> bool:
        """Return whether few of the vocabulary's tokens have a letter of another script."""
        size = self._compiled.get_vocab_size()
        ids = range(0, size, max(size // _VOCABULARY_SAMPLE_SIZE, 1))
        count = sum(bool(_NON_LATIN_LETTER.search(self._compiled.decode([id_]))) for id_ in ids)
        return count < _MIN_NON_LATIN_FRACTION * len(ids)

    def _prepare_text(self, text: str) -> str:
        return (
            self._config.prefix + text[: _MAX_CHARACTERS_PER_TOKEN * self._config.max_token_count]
        )
