"""Model files that hold their encoders."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from examples import load_example
from helpers import build_taxonomy, generate_tickets

import askless
from askless.encoders import hub, minilm, registry
from askless.encoders.cache import BYPASS_CACHE
from askless.loading import load_pipeline
from askless.prediction import bundled_encoders
from askless.prediction.abstention import AbstainingPredictor
from askless.prediction.bundle import ModelBundle, pack_bundle
from askless.prediction.pipeline import PredictionPipeline
from askless.storage.model_file import read_model_file, write_model_file
from askless.tasks.classify.tuned_model import TunedModel
from askless.tuning.head import LinearHead

MODELS_DIRECTORY = Path(__file__).parents[1] / "encoders" / "models"
TEXTS, LEAVES = generate_tickets(40)
TABLE = pl.DataFrame({"text": TEXTS[:8]})


@pytest.fixture(autouse=True)
def isolate_encoders():
    """Makes every prediction run its encoder, and forgets the test's bundles."""
    token = BYPASS_CACHE.set(True)
    yield
    BYPASS_CACHE.reset(token)
    registry.BUNDLED_ENCODERS.clear()
    bundled_encoders._digests_by_name.clear()


@pytest.fixture
def encoder_path(tmp_path):
    return shutil.copytree(MODELS_DIRECTORY / "bert", tmp_path / "encoder")


def train_classifier(features):
    learner = askless.Classifier(TEXTS, build_taxonomy(), features=features)
    for index in range(10):
        learner.teach(askless.WhichLabels(index), {LEAVES[index]})
    return learner.trained()


def add_tuned_model(classifier, encoder_name):
    encoder = registry.get_tunable_encoder(encoder_name)
    name, width = "layers.0.output.weight", encoder.config.hidden_size
    weights = np.random.default_rng(0).normal(size=(width, len(classifier.taxonomy)))
    head = LinearHead(mean=np.zeros(width), weights=weights, bias=weights[0])
    layer_weights = {name: (encoder.checkpoint.weights[name] * 2).astype(np.float16)}
    classifier.tuned_model = TunedModel(encoder_name, layer_weights, head, 200)
    classifier.tuned_weight = 0.5


@pytest.mark.parametrize("variant", ["frozen", "tuned", "abstaining"])
def test_classifier_predicts_without_its_encoder_directory(encoder_path, tmp_path, variant):
    predictor = train_classifier(encoder_path)
    if variant == "tuned":
        add_tuned_model(predictor, registry.get_encoder(str(encoder_path)).name)
    if variant == "abstaining":
        threshold = predictor.predict_table(TABLE)["askless_confidence"].median()
        predictor = AbstainingPredictor(predictor, threshold, 0.9)
    pipeline = PredictionPipeline(predictor)
    expected = pipeline.annotate_table(TABLE)
    pipeline.save(tmp_path / "plain")
    pipeline.save(tmp_path / "bundle", bundle=True)
    shutil.rmtree(encoder_path)
    with pytest.raises(askless.EncoderError, match="is missing"):
        load_pipeline(tmp_path / "plain").annotate_table(TABLE)
    assert load_pipeline(tmp_path / "bundle").annotate_table(TABLE).equals(expected)


def test_command_bundles_the_token_encoder(cli, encoder_path):
    example = load_example("entities")
    options = example.options | {"features": str(encoder_path)}
    with askless.Project.create("project", "entities", example.items, **options) as project:
        for question in project.learner().ask_batch(4):
            project.teach(question, example.get_true_answer(question))
    cli("save", "project", "bundle", "--bundle")
    expected = load_pipeline("project").annotate_table(example.items)
    shutil.rmtree(encoder_path)
    assert load_pipeline("bundle").annotate_table(example.items).equals(expected)


@pytest.mark.slow
@pytest.mark.network
def test_tuned_default_encoder_needs_no_hub(tmp_path, monkeypatch):
    classifier = train_classifier("minilm")
    add_tuned_model(classifier, "minilm")
    expected = classifier.predict_proba(TEXTS[:3])
    PredictionPipeline(classifier).save(tmp_path / "bundle", bundle=True)
    registry._get_transformer.cache_clear()
    for module, name in ((hub, "download_file"), (hub, "list_files"), (minilm, "download_file")):
        monkeypatch.setattr(module, name, lambda *_: pytest.fail("the Hub was used"))
    actual = askless.load(tmp_path / "bundle").predict_proba(TEXTS[:3])
    np.testing.assert_array_equal(actual, expected)


def test_python_encoder_is_refused_and_nothing_is_written(tmp_path, monkeypatch):
    class LengthEncoder:
        name = "lengths"

        def encode(self, texts):
            return [[len(text), text.count("e") + 1] for text in texts]

    monkeypatch.setitem(registry.ENCODERS, "lengths", None)
    pipeline = PredictionPipeline(train_classifier(LengthEncoder()))
    with pytest.raises(askless.EncoderError, match="can't be bundled"):
        pipeline.save(tmp_path / "bundle", bundle=True)
    assert not (tmp_path / "bundle").exists()


@pytest.mark.parametrize("filename", ["../config.json", "a/../config.json", "encoder.py"])
def test_unexpected_filename_is_refused(encoder_path, tmp_path, filename):
    bundle = pack_bundle(train_classifier(encoder_path))
    bundle.encoders[0].files[filename] = np.zeros(1, np.uint8)
    write_model_file(tmp_path / "bundle", bundle)
    with pytest.raises(askless.ProjectError, match="damaged"):
        askless.load(tmp_path / "bundle")


def test_other_files_never_replace_a_loaded_encoder(encoder_path, tmp_path):
    PredictionPipeline(train_classifier(encoder_path)).save(tmp_path / "first", bundle=True)
    bundle = read_model_file(tmp_path / "first")
    assert isinstance(bundle, ModelBundle)
    name = bundle.encoders[0].name
    original_fingerprint = registry.get_stored_encoder(name).fingerprint
    del bundle.encoders[0].files["tokenizer_config.json"]
    write_model_file(tmp_path / "second", bundle)
    askless.load(tmp_path / "second")
    assert registry.get_stored_encoder(name).fingerprint != original_fingerprint
    with pytest.raises(askless.EncoderError, match="different files"):
        askless.load(tmp_path / "first")
