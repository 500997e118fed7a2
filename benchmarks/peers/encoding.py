"""The throughput of MiniLM as the default encoder, by its Hub name, and in fastembed."""

from askless.encoders.registry import ENGLISH_MODEL, get_encoder
from benchmarks.datasets import load_classify_dataset
from benchmarks.processes import measure_seconds
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

MODEL_NAME = "Xenova/all-MiniLM-L6-v2"
DIMENSION = 384
TEXT_COUNTS = {"clinc150": 2_000, "20newsgroups": 250}


def compare_speed(settings: Settings) -> Rows:
    """Encode a sample of each test set, without the vector cache."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    source = ModelSource(hf=MODEL_NAME)
    TextEmbedding.add_custom_model(MODEL_NAME, PoolingType.MEAN, True, source, DIMENSION)
    peer = TextEmbedding(MODEL_NAME)
    encoders = {
        "askless default": get_encoder("minilm").encode,
        "askless by Hub name": get_encoder(ENGLISH_MODEL.location).encode,
        "fastembed": lambda texts: list(peer.embed(texts)),
    }
    for encode in encoders.values():
        encode(["Download and load the model."])
    yield Header(["Set", *(f"{name}, texts per second" for name in encoders)])
    for name in settings.select_sets(list(TEXT_COUNTS)):
        test_texts = load_classify_dataset(settings.data_directory, name).test
        texts = test_texts.sample(TEXT_COUNTS[name], seed=0).to_list()
        durations = [measure_seconds(encode, texts) for encode in encoders.values()]
        yield name, *(round(len(texts) / seconds) for seconds in durations)
