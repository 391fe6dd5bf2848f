"""The report in Firefox. The other tests of the page use Chromium."""

import pytest
from support.browser import DESKTOP, PHONE
from support.firefox import FIREFOX, firefox
from support.html_showcase import TOUR

ENTER = "\ue007"
ESCAPE = "\ue00c"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    if not FIREFOX:
        pytest.skip("Firefox is not on PATH")
    with firefox(tmp_path_factory.mktemp("profile")) as opened:
        yield opened
    assert opened.errors == []


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_every_view_opens_and_none_scrolls_sideways(tab, showcase, viewport):
    tab.open(showcase, "", viewport)
    for key, shown in TOUR:
        tab.type(ESCAPE if key == "Escape" else key)
        tab.wait_for(shown)
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), shown


def test_the_answer_fits_the_first_screen(tab, red):
    tab.open(red, "", DESKTOP)
    assert len(tab.texts("#worst li")) == 6
    assert tab.evaluate("document.querySelector('.answers').getBoundingClientRect().bottom") <= DESKTOP["height"]


def test_the_keyboard_finds_opens_and_marks_a_case(tab, sample):
    tab.open(sample, "run=0", DESKTOP)
    tab.type(f"/charged{ENTER}{ENTER}b")
    assert tab.texts(".case-row b") == ["twice"]
    assert tab.texts(".case ins") == ["access", "access"]
    assert tab.evaluate("document.activeElement.className") == "detail"
    assert "Download 1 mark" in tab.texts(".total button")
