import os
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import askless
from askless.encoders.cache import encode_with_cache
from askless.encoders.hub import download_file
from askless.encoders.minilm import FILE_DIGESTS, REPOSITORY, REVISION, MiniLM

PINNED_COMMIT = "751bff37182d3f1213fa05d7196b954e230abad9"


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers["Authorization"]))
        self.send_response(self.server.status_code)
        self.send_header("X-Repo-Commit", PINNED_COMMIT)
        self.send_header("ETag", sha256(self.path.encode()).hexdigest())
        self.send_header("Content-Length", "2")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.requests, server.status_code = [], 200
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def load_encoder(hub, home_directory):
    """Load the encoder in a process that has already imported the client. Return its stderr."""
    script = (
        "import huggingface_hub.constants\n"
        "from askless.encoders.minilm import MiniLM\n"
        "MiniLM().encode(['text'])"
    )
    environment = {
        "HOME": str(home_directory),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_TOKEN": "hf_placeholder",
    }
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=environment, capture_output=True, text=True).stderr


@pytest.mark.slow
def test_download_is_pinned_anonymous_and_not_repeated(hub, tmp_path):
    expected = [
        (method, f"/Xenova/all-MiniLM-L6-v2/resolve/{PINNED_COMMIT}/{filename}", None)
        for filename in ("tokenizer.json", "onnx/model_quantized.onnx")
        for method in ("HEAD", "GET")
    ]
    for _ in range(2):
        assert "can't load the text encoder" in load_encoder(hub, tmp_path)  # the files are "{}"
        assert hub.requests == expected


@pytest.mark.slow
def test_failed_download_suggests_word_features(hub, tmp_path):
    hub.status_code = 404
    message = load_encoder(hub, tmp_path).splitlines()[-1]
    assert "EncoderError: can't download" in message
    assert "--features words" in message


@pytest.mark.network
def test_pinned_digests_match_downloaded_files():
    for filename, expected in FILE_DIGESTS.items():
        content = download_file(REPOSITORY, REVISION, filename).read_bytes()
        assert sha256(content).hexdigest() == expected


@pytest.mark.network
def test_default_encoder_classifies_without_answers():
    texts = ["my dog barks at night", "an omelette with cheese", "a kitten", "fresh bread rolls"]
    learner = askless.Classifier(texts, askless.Taxonomy(["animal", "food"], [["animal", "food"]]))
    assert learner.predict_proba(["a horse", "tomato soup"]).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.network
def test_vector_is_independent_of_batch():
    texts = ["my dog barks at night", "a kitten"]
    np.testing.assert_array_equal(MiniLM().encode(texts)[1:], MiniLM().encode(texts[1:]))


@pytest.mark.network
def test_cached_vectors_need_no_model_files(monkeypatch, tmp_path):
    expected = encode_with_cache(MiniLM(), ["a cached text"])
    monkeypatch.setenv("ASKLESS_ENCODER", str(tmp_path))
    np.testing.assert_array_equal(encode_with_cache(MiniLM(), ["a cached text"]), expected)
    with pytest.raises(askless.EncoderError, match="can't load"):
        encode_with_cache(MiniLM(), ["an uncached text"])


def test_fingerprint_follows_weights_in_encoder_directory(monkeypatch, tmp_path):
    monkeypatch.setenv("ASKLESS_ENCODER", str(tmp_path))
    weights_path = tmp_path / "onnx" / "model_quantized.onnx"
    weights_path.parent.mkdir()
    fingerprints = [MiniLM().fingerprint]
    for version, content in enumerate([b"old", b"new", b"old"]):
        weights_path.write_bytes(content)
        os.utime(weights_path, (version, version))
        fingerprints.append(MiniLM().fingerprint)
    assert len(set(fingerprints)) == 3
    assert fingerprints[1] == fingerprints[3]
