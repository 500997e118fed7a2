import time
from pathlib import Path

import numpy as np
import pytest
from helpers import build_taxonomy, generate_tickets

import askless
from askless import Classifier, EncoderError, InputError, Project, Taxonomy, WhichLabels
from askless.encoders.language import detect_other_language
from askless.encoders.registry import MULTILINGUAL_MODEL
from askless.labeling.messages import Session
from askless.labeling.service import LabelingService

MULTILINGUAL_NAME = f"{MULTILINGUAL_MODEL.location}@{MULTILINGUAL_MODEL.revision}"
TAXONOMY = Taxonomy(["delivery", "account"])
ENGLISH = ("Where is my order?", "I forgot the password", "wrong invoice", "app crashes on start")
GERMAN = ("Wo bleibt meine Bestellung?", "Ich möchte mein Konto kündigen", "Die App stürzt ab")
TERSE_ENGLISH = (
    "NullPointerException at com.foo.Bar.baz(Bar.java:42)",
    "ERR_CONN_RESET 0x80070005",
    "def f(x): return x+1",
    "GET /api/v2/users 500",
    "AMZN MKTP US*2K4 SEATTLE WA",
    "Samsung Galaxy S21 Ultra 128GB",
    "Acer palmatum var. dissectum",
    "lol omg idk tbh",
    "Maria Gonzalez",
    "refund",
)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (GERMAN, "de"),
        (GERMAN + ENGLISH * 2 + ("12345", "") * 20, "de"),
        (("我的订单在哪里", "我想退款", "忘记密码了"), "zh"),
        (GERMAN + ENGLISH * 10, None),
        (TERSE_ENGLISH, None),
        (("12345", ""), None),
    ],
)
def test_only_a_substantial_part_in_another_language_counts(texts, expected):
    estimate = detect_other_language(texts)
    assert (estimate and estimate.language) == expected


def test_other_language_selects_the_multilingual_encoder_and_says_so(caplog):
    assert Classifier(GERMAN, TAXONOMY).pool.sample.encoder_name == MULTILINGUAL_NAME
    assert "not in English (mostly 'de')" in caplog.text
    assert "480 MB" in caplog.text


@pytest.mark.parametrize(
    ("items", "options", "expected"),
    [
        (ENGLISH * 2, {}, "minilm"),
        (np.eye(3), {}, "minilm"),
        (GERMAN, {"features": "minilm"}, "minilm"),
        (GERMAN, {"model": "logistic"}, None),
    ],
)
def test_other_pools_and_explicit_options_are_silent(caplog, items, options, expected):
    assert Classifier(items, TAXONOMY, **options).pool.sample.encoder_name == expected
    assert not caplog.text


def test_project_stores_the_choice(tmp_path):
    with Project.create(tmp_path / "p", "classify", GERMAN, taxonomy=TAXONOMY) as project:
        project.add_items([f"{text} {index}" for index in range(20) for text in ENGLISH])
        assert project.encoder_name == MULTILINGUAL_NAME
        assert project.learner().pool.sample.encoder_name == MULTILINGUAL_NAME


def test_earlier_project_keeps_minilm(tmp_path):
    with Project.create(tmp_path / "p", "classify", GERMAN, taxonomy=TAXONOMY) as project:
        project.repository.write_options({"features": "auto"})
        assert project.encoder_name == "minilm"
        assert project.learner().pool.sample.encoder_name == "minilm"


def test_mistyped_name_lists_the_choices():
    with pytest.raises(InputError, match="unknown features 'wrods': choose from 'auto', 'words'"):
        Classifier(ENGLISH, TAXONOMY, features="wrods")


def test_unusable_model_leaves_no_project(tmp_path):
    with pytest.raises(EncoderError, match=r"no config\.json"):
        Project.create(tmp_path / "p", "classify", ENGLISH, taxonomy=TAXONOMY, features=tmp_path)
    assert not (tmp_path / "p").exists()


def test_saved_model_loads_from_another_working_directory(copy_model, monkeypatch, tmp_path):
    texts, directory = generate_tickets(30)[0], copy_model()
    monkeypatch.chdir(tmp_path)
    learner = Classifier(texts, build_taxonomy(), features="model")
    learner.save("saved.model")
    monkeypatch.chdir(directory)
    actual = askless.load(tmp_path / "saved.model").predict_proba(["a new text"])
    np.testing.assert_allclose(actual, learner.predict_proba(["a new text"]), atol=0.01)


def test_switch_keeps_answers_and_reaches_every_open_project(project, copy_model):
    directory = copy_model()
    project.teach(WhichLabels(0), {"refund"})
    with Project(project.path) as other:
        assert other.learner().pool.sample.encoder_name is None
        project.set_encoder(directory)
        for opened in (project, other):
            assert opened.learner().pool.sample.encoder_name.startswith(f"{directory}@")
            assert list(opened.answers) == [WhichLabels(0)]
    assert project.undo() == WhichLabels(0)


def test_failed_switch_changes_nothing(project, tmp_path):
    with pytest.raises(EncoderError):
        project.set_encoder(tmp_path)
    assert project.encoder_name == "words"


def test_switch_reaches_a_running_service(project, copy_model):
    service = LabelingService(project)

    def wait_for_card():
        deadline = time.monotonic() + 120
        while service.get_next_card(Session()).card is None:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with service.run_in_background(), Project(project.path) as other:
        wait_for_card()
        other.set_encoder(copy_model())
        wait_for_card()
        with service.trainer.learners.use_learner() as learner:
            assert learner.pool.sample.encoder_name == other.encoder_name


def test_command_prints_and_switches(cli, project, copy_model):
    directory = copy_model()
    assert cli("encoder", project.path).strip() == "words"
    assert f"Switched from words to {directory}@" in cli("encoder", project.path, "model")
    assert "already" in cli("encoder", project.path, directory)
    assert "unknown features 'wrods'" in cli("encoder", project.path, "wrods", fails=True)


def test_new_command_reports_the_language_once(cli, monkeypatch, caplog):
    monkeypatch.setattr("askless.encoders.transformer.TransformerEncoder.encode", lambda *_: None)
    Path("data.txt").write_text("\n".join(GERMAN), encoding="utf-8")
    Path("labels.txt").write_text("delivery\naccount\n")
    cli("new", "classify", "p.askless", "data.txt", "--labels", "labels.txt")
    assert caplog.text.count("not in English") == 1
    assert cli("encoder", "p.askless").strip() == MULTILINGUAL_NAME
