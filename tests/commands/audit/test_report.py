import pytest
from toys import keyword, reviews

import textarmor

CLASS = "<img src=x onerror=alert(1)>$x$"
TEXT = "<script>alert(1)</script> wonderful [bold] \x1b[31m $x$ =1+1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    data = [(TEXT, 1), *((text, int(label == "positive")) for text, label in reviews()[:6])]
    out = tmp_path_factory.mktemp("audit")
    return textarmor.audit(
        keyword,
        data,
        labels=["other", CLASS],
        attacks="typo,homoglyph,synonym",
        fail_under=0.5,
        out=out,
    ).folder


def test_the_page_opens_with_the_verdict_then_charts_and_evidence(open_report, folder):
    page = open_report(folder)
    assert page.locator("h1").inner_text() == "The model is easily fooled"
    assert f"The weakest class is “{CLASS}”" in page.locator("#figures").inner_text()
    assert page.locator("#sentence").inner_text().startswith("Changing at most 3 words fools")
    assert page.locator(".verdict .example").count() == 3
    assert f"other,{CLASS}" in page.locator("#next-steps pre").first.inner_text()
    assert [svg.bounding_box()["width"] > 300 for svg in page.locator("figure svg").all()] == [
        True
    ] * 4
    assert "42.9%" in page.locator("#attacks .total").inner_text()
    assert page.locator("#words td").first.inner_text() == "wonderful"
    assert set(page.locator(".example del").all_text_contents()) == {"wonderful"}
    assert page.locator(".example abbr").count() > 0


def test_users_text_stays_text(open_report, folder):
    page = open_report(folder)
    shown = page.locator(".example p", has_text="alert").first.inner_text()
    assert shown.startswith("<script>alert(1)</script>") and "[bold] \\x1b[31m $x$" in shown
    assert page.locator("img").count() == 0


def test_the_page_fits_a_phone(open_report, folder):
    page = open_report(folder)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_page_of_predictions(open_report, tmp_path):
    page = open_report(textarmor.predict(keyword, [(TEXT, 1), ("no", 1)], out=tmp_path).folder)
    assert "50.0%" in page.locator("h1").inner_text()
    assert "<script>" in page.locator("td.left").nth(2).inner_text()
