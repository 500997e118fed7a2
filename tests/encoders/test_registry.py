import json
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from askless import EncoderError, InputError
from askless.encoders.registry import get_encoder, get_stored_encoder

COMMIT = "0123456789abcdef0123456789abcdef01234567"
MODEL_DIRECTORY = Path(__file__).parent / "models" / "roberta"


def update_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def replace_weights_with_onnx(directory):
    """Write a model whose output depends on its whole batch, as dynamic quantisation does."""
    (directory / "model.safetensors").unlink()
    table = np.random.default_rng(0).random((100, 8), np.float32)
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["words"]),
        helper.make_node("ReduceMean", ["words"], ["mean"]),
        helper.make_node("Sub", ["words", "mean"], ["states"]),
    ]
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])]
    outputs = [helper.make_tensor_value_info("states", TensorProto.FLOAT, None)]
    constants = [numpy_helper.from_array(table, "table")]
    graph = helper.make_graph(nodes, "test", inputs, outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    onnx.save(model, directory / "model.onnx")


def test_directory_resolves_from_another_working_directory(copy_model, monkeypatch):
    directory = copy_model()
    monkeypatch.chdir(directory.parent)
    encoder = get_encoder("model")
    monkeypatch.chdir(directory)
    assert encoder.name.startswith(f"{directory}@")
    assert get_stored_encoder(encoder.name).encode(["a"]).shape == (1, 8)


def test_stored_name_without_a_revision_is_never_resolved(copy_model):
    for name in (str(copy_model()), "owner/model"):
        with pytest.raises(InputError, match="unknown encoder"):
            get_stored_encoder(name)


@pytest.mark.parametrize("filename", ["model.safetensors", "1_Pooling/config.json"])
def test_changed_directory_is_noticed_even_if_it_is_loaded(copy_model, filename):
    directory = copy_model()
    encoder = get_encoder(str(directory))
    encoder.encode(["a"])
    with (directory / filename).open("ab") as file:
        file.write(b" ")
    assert get_encoder(str(directory)).fingerprint != encoder.fingerprint
    with pytest.raises(EncoderError, match="has changed"):
        get_stored_encoder(encoder.name).encode(["a"])


def test_missing_directory_is_reported(copy_model):
    directory = copy_model()
    name = get_encoder(str(directory)).name
    directory.rename(directory.with_name("moved"))
    with pytest.raises(EncoderError, match="is missing"):
        get_stored_encoder(name).encode(["a"])


@pytest.mark.parametrize(
    ("filename", "changes", "message"),
    [
        ("config.json", {"model_type": "gpt2"}, "'gpt2': expected one of bert, roberta"),
        ("config.json", {"auto_map": {"AutoModel": "custom.Model"}}, "its own code"),
        ("config.json", {"position_embedding_type": "alibi"}, "expected 'absolute'"),
        ("config.json", {"hidden_act": "swish"}, "activation is 'swish'"),
        ("config.json", {"num_hidden_layers": 3}, "no floating-point tensor"),
        ("config.json", {"num_attention_heads": 3}, "can't run the text encoder"),
        ("config.json", {"hidden_size": None}, "can't use"),
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}, "pooling is 'lasttoken'"),
        ("1_Pooling/config.json", {"include_prompt": False}, "include_prompt"),
    ],
)
def test_unsupported_settings_are_named(copy_model, filename, changes, message):
    directory = copy_model()
    update_json(directory / filename, **changes)
    with pytest.raises(EncoderError, match=message):
        get_encoder(str(directory)).encode(["a"])


@pytest.mark.parametrize(
    ("filename", "content", "message"),
    [
        ("config.json", None, "no config.json"),
        ("config.json", "{", "config.json is not valid JSON"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("tokenizer.json", "{}", "can't read"),
        ("model.safetensors", None, "loads no pickle"),
        ("model.safetensors", "truncated", "can't read"),
        ("modules.json", '[{"type": "sentence_transformers.Dense", "path": "2"}]', "Dense"),
        ("modules.json", '[{"type": "sentence_transformers.Pooling", "path": ".."}]', "path '..'"),
    ],
)
def test_missing_and_invalid_files_are_named(copy_model, filename, content, message):
    directory = copy_model()
    (directory / filename).unlink()
    if content is not None:
        (directory / filename).write_text(content)
    with pytest.raises(EncoderError, match=message):
        get_encoder(str(directory)).encode(["a"])


def test_pooling_flags_of_earlier_releases_are_read(copy_model):
    directory = copy_model()
    flags = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (directory / "1_Pooling/config.json").write_text(json.dumps(flags))
    assert get_encoder(str(directory)).config.pooling == "cls"


def test_e5_gets_its_prefix_and_another_fingerprint(copy_model):
    e5, other = (get_encoder(str(copy_model("mpnet", name))) for name in ("e5-small-v2", "other"))
    assert (e5.config.prefix, other.config.prefix) == ("query: ", "")
    assert e5.fingerprint != other.fingerprint


def test_onnx_file_gives_batch_independent_vectors_but_no_checkpoint(copy_model):
    replace_weights_with_onnx(directory := copy_model())
    encoder = get_encoder(str(directory))
    np.testing.assert_array_equal(encoder.encode(["cat", "dog"])[1:], encoder.encode(["dog"]))
    assert encoder.encode_tokens(["a the"])[0].offsets.tolist() == [[0, 1], [2, 5]]
    with pytest.raises(EncoderError, match="only its last layer"):
        encoder.encode_tokens(["a"], layers=(1,))
    with pytest.raises(EncoderError, match="only an ONNX file"):
        _ = encoder.checkpoint


class HubHandler(BaseHTTPRequestHandler):
    """Serves `MODEL_DIRECTORY` as owner/model."""

    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        content = self.read_content(self.path.partition("?")[0])
        self.send_response(200 if content else 404)
        if not content:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def read_content(self, path):
        if "/owner/model/" not in f"{path}/":
            return b""
        if "/resolve/" in path:
            return (MODEL_DIRECTORY / path.rpartition("/")[2]).read_bytes()
        files = [
            {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": COMMIT}
            for file in MODEL_DIRECTORY.iterdir()
        ]
        repository = {"id": "owner/model", "sha": COMMIT}
        return json.dumps(files if "/tree/" in path else repository).encode()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def encode_in_subprocess(hub, home_directory, name):
    script = (
        "from askless.encoders.registry import get_encoder\n"
        f"encoder = get_encoder({name!r})\n"
        "print(encoder.name, encoder.encode(['text']).shape)"
    )
    environment = {
        "HOME": str(home_directory),
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_TOKEN": "hf_placeholder",
    }
    command = [sys.executable, "-c", script]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    return result.stdout or result.stderr


@pytest.mark.slow
def test_hub_model_is_pinned_anonymous_and_requested_once(hub, tmp_path):
    expected = f"owner/model@{COMMIT} (1, 8)\n"
    assert encode_in_subprocess(hub, tmp_path, "owner/model") == expected
    assert {token for _, token in hub.requests} == {None}
    assert all("/owner/model" in path for path, _ in hub.requests)
    hub.requests.clear()
    for name in ("owner/model", f"owner/model@{COMMIT}"):
        assert encode_in_subprocess(hub, tmp_path, name) == expected
    assert hub.requests == []


@pytest.mark.slow
def test_unknown_names_are_explained(hub, tmp_path):
    assert "unknown encoder 'wrods'" in encode_in_subprocess(hub, tmp_path, "wrods")
    assert hub.requests == []
    assert "nor a public model" in encode_in_subprocess(hub, tmp_path, "owner/absent")
