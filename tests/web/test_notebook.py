"""The page in a notebook's frame, and the HTML representations."""

import json
from urllib.parse import urlsplit

import httpx
import pytest
from examples import TASK_NAMES, load_example

import askless
from askless.core.html import MAX_ROW_COUNT, render_report

MARKUP = "<img src=x onerror=alert(1)>"
ESCAPED_MARKUP = "&lt;img src=x onerror=alert(1)&gt;"


def fetch_url(url):
    return httpx.get(url, trust_env=False, timeout=60)


def test_page_may_be_framed_only_on_loopback(project):
    page = project.label(port=0)
    assert f'<iframe src="{page.url}"' in page._repr_html_()
    response = fetch_url(page.url)
    assert response.status_code == 200
    assert "frame-ancestors http://localhost:* " in response.headers["Content-Security-Policy"]


def test_token_in_a_saved_notebook_expires(project):
    first = project.label(port=0)
    port = urlsplit(first.url).port
    second = project.label(port=port)
    assert repr(first) == "<closed labelling page>"
    assert fetch_url(first.url).status_code == 403
    assert fetch_url(second.url).status_code == 200
    project.close()
    assert second._repr_html_() is None


def test_every_frame_and_tab_answers_as_the_given_person(project):
    for person in ("first", "second"):
        url = project.label(person=person, port=0).url.replace("/?", "/api/join?")
        for browser_id in ("a" * 16, "b" * 16):
            response = httpx.post(url, json={"browser_id": browser_id}, trust_env=False)
            assert response.json()["person"] == person


@pytest.mark.parametrize("task_name", TASK_NAMES)
def test_every_task_has_html(task_name, tmp_path):
    example = load_example(task_name)
    with example.create_project(tmp_path / "<b>") as project:
        project.teach(*example.candidate_answers[0], person=MARKUP)
        project_html, learner_html = project._repr_html_(), project.learner()._repr_html_()
    assert "<strong>&lt;b&gt;</strong>" in project_html
    assert ESCAPED_MARKUP in project_html
    assert '>answers</th><td style="text-align:left">1</td>' in learner_html


def test_labels_are_escaped_in_learners_and_reports(project):
    project.edit("rename", "delivery", MARKUP)
    project.teach(askless.WhichLabels(0), {MARKUP})
    for report in (project.learner(), project.status(quality=False), project.run_query("rules")):
        assert ESCAPED_MARKUP in report._repr_html_()
        assert "<img" not in report._repr_html_()


def test_status_is_still_a_plain_json_object(project):
    status = project.status(quality=False)
    assert json.loads(json.dumps(status)) == status


def test_long_lists_are_cut():
    html = render_report("", {"rows": [{"index": index} for index in range(MAX_ROW_COUNT + 7)]})
    assert html.count("<tr>") == MAX_ROW_COUNT + 2
    assert " and 7 more" in html
