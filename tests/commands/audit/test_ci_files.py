"""An audit's `junit.xml` and `summary.md`."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from toys import CLASSES, keyword, linear, reviews

import textarmor
from textarmor.commands import saving
from textarmor.pages.terminal import summary_of

STURDY = linear({"long": -2, "wonderful": 1}, bias=1)
POSITIVE_ROWS = reviews()[:16:2]
MARKUP = "<img src=x> [a](b) *c* | `d` & ]]>"


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    monkeypatch.setattr(saving, "render", lambda result: result.command)


def audit(model, data=POSITIVE_ROWS, **settings):
    usual = {"labels": CLASSES, "attacks": "homoglyph", "max_edits": 1}
    return textarmor.audit(model, data, **usual | settings)


def cases(folder):
    """The tag and the message of what each test case holds."""
    found = ElementTree.parse(folder / "junit.xml").iter("testcase")
    return {case.get("name"): (case[0].tag, case[0].get("message", case[0].text)) for case in found}


def summary(folder):
    return (folder / "summary.md").read_text(encoding="utf-8")


def test_each_gate_is_a_case_with_the_terminals_sentence(tmp_path):
    gates = {"against": audit(STURDY), "fail_on_regression": True, "fail_under": 0.5}
    passed = audit(STURDY, **gates, out=tmp_path / "same")
    assert cases(passed.folder)["fail-on-regression"] == (
        "system-out",
        "Gate passed: no regression.",
    )
    failed = audit(keyword, **gates, out=tmp_path / "worse")
    under, regression = list(summary_of(failed))[-2:]
    assert under.startswith("Gate failed: ")
    assert regression == "Gate failed: it is a regression."
    assert cases(failed.folder) == {
        "fail-under": ("failure", under),
        "fail-on-regression": ("failure", regression),
    }
    assert summary(failed.folder).startswith("### textarmor audit: failed\n")
    assert regression in summary(failed.folder)


def test_a_rerun_with_another_gate_replaces_both_files(tmp_path):
    audit(keyword, reviews()[:4], out=tmp_path)
    assert cases(tmp_path) == {"gate": ("skipped", "No gate was asked for.")}
    assert summary(tmp_path).startswith("### textarmor audit: no gate was asked for\n")
    audit(keyword, reviews()[:4], fail_under=0, out=tmp_path)
    sentence = "Gate passed: the weakest class keeps 0.0%, and needs 0.0%."
    assert cases(tmp_path) == {"fail-under": ("system-out", sentence)}
    assert summary(tmp_path).startswith("### textarmor audit: passed\n")


def test_users_text_stays_text(tmp_path):
    # One row is audited, so the gate names the class that has none.
    labels = [f"first {MARKUP}\x1b", f"second {MARKUP}"]
    data = [("a wonderful film", 1), ("a long film", 0)]
    audit(keyword, data, labels=labels, rows=1, fail_under=0, out=tmp_path)
    assert MARKUP in cases(tmp_path)["fail-under"][1]
    blocks = MarkdownIt("commonmark").enable("table").parse(summary(tmp_path))
    inline = [token for block in blocks for token in block.children or []]
    assert {token.type for token in inline} == {"text"}
    assert any(MARKUP in token.content for token in inline)
    html = [block.content.strip() for block in blocks if block.type == "html_block"]
    assert set(html) <= {"<details><summary>Notes</summary>", "</details>"}
