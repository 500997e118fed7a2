"""Responses that are typed too soon after their prompt."""

from askless.cli import line_input


def test_repeated_key_press_is_ignored(monkeypatch, capsys):
    lines, times = iter(["", "n"]), iter([0.0, 0.15, 2.0])
    monkeypatch.setattr(line_input, "is_interactive", lambda: True)
    monkeypatch.setattr(line_input, "_discard_pending_input", lambda: None)
    monkeypatch.setattr(line_input, "monotonic", lambda: next(times))
    monkeypatch.setattr("builtins.input", lambda _prompt: next(lines))
    assert line_input.read_response("> ") == "n"
    assert "Ignored" in capsys.readouterr().out
