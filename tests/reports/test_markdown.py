"""The Markdown report, as GitHub's own parser reads it."""

import re
from html.parser import HTMLParser

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st
from support.github_reports import case, check, report, run

from promptjury.common.problems import Diagnostic, Source
from promptjury.model.comparison import Comparison
from promptjury.model.summary import Classification, KnownFailureResult
from promptjury.reports.markdown import markdown, markdown_diagnostics

TRICKS = [
    *("@octocat", "#12", "GH-12", ":tada:", "$x$", "www.example.com", "https://example.com", "me@example.com"),
    *("![a](x.png)", "[a](b)", "[^1]", "<img src=x>", "<!--", "<?", "</details>", "</code>", "&#64;bob", "~~a~~"),
    *("`", "``", "```", "`" * 300, "\\", "|", "**", "_a_", "# ", "---", "> [!NOTE]", "::error::x", "##[error]x"),
    *("\n", "\n\n", "\r", " ", "    ", "\t", "\x1b[31m", "\ud800", "\u2028", "a", "(", "."),
]


class Page(HTMLParser):
    """The page's structure, and the text outside code, where GitHub links and notifies."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.live, self.code, self.depth = [], "", "", 0
        self.feed(cmarkgfm.github_flavored_markdown_to_html(text, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        self.depth += tag == "code"
        self.tags += [] if tag == "code" else [tag]

    def handle_endtag(self, tag):
        self.depth -= tag == "code"
        self.tags += [f"/{tag}"] if tag == "details" else []

    def handle_data(self, data):
        self.code += data if self.depth else ""
        self.live += " " if self.depth else data


def everywhere(text):
    """A report with the text in every place that a suite, a case or a model can fill."""
    cases = [case(0, name=text, output=text, reason=text, change="regressed")]
    cases.append(case(1, name=text, output=text, reason=text))
    cases[0].source = Source(text.encode(errors="replace").decode())
    word = "".join(text.split())
    diff = f"@@ -1 +1 @@\n-{word}. old\n+{word}. new{word}\n{text}"
    comparison = Comparison(baseline=text, reason=text, prompt_diff=diff, loosened=[text], not_compared={text: 1})
    fields = {"suite": text, "reason": f"No {text}", "stopped": text, "comparison": comparison}
    runs = [run(cases, checks=[check(name=text, reason=text)], **fields) for _ in range(2)]
    runs[0].summary.known_failures = [KnownFailureResult(f"{text}.", f"{text}.", None, "failing")]
    whole = report(*runs, source_url="https://example.com/", notices=[f"Removed {text}"])
    return markdown(whole) + "\n" + markdown_diagnostics("invalid", [Diagnostic("error", f"No {text}", text)], 65_000)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(TRICKS), min_size=1, max_size=6).map("".join))
def test_untrusted_text_stays_text(trick):
    text = everywhere(trick)
    page = Page(text)
    assert page.tags == Page(everywhere("plain")).tags
    assert not re.search(r"@|#\d|GH-\d|:tada:|\$x", page.live)
    assert not re.search(r"(?m)^\s*::|##\[|\r", text)


def test_the_verdict_comes_first_then_what_got_worse_and_what_changed():
    cases = [case(0, name="old-failure"), case(1, name="red", change="regressed"), case(2, passed=True)]
    comparison = Comparison(baseline="abc123", regressed=1, prompt_diff="@@ -1 +1 @@\n-Be exact.\n+Be brief.\n")
    text = markdown(report(run(cases, comparison=comparison), run_url="https://example.com/runs/7"))
    order = ["failed", "the gate decided", "`red` regressed", "wrong planet", "<del>exact.</del>", "Mars", "Venus"]
    order += ["cost", "+Be brief.", "old-failure", "https://example.com/runs/7#artifacts"]
    assert sorted(order, key=text.index) == order


@pytest.mark.parametrize(("change", "is_in_view"), [("unconfirmed", True), ("flaky", False)])
def test_a_case_that_was_sampled_again_and_cleared_is_folded_away(change, is_in_view):
    text = markdown(report(run([case(0, change=change)], comparison=Comparison(baseline="main"))))
    assert f"`case-0` {change}" in text
    assert ("`case-0`" in text.partition("<details")[0]) == is_in_view


def test_checks_caveats_and_the_classification_are_shown_on_a_passing_run():
    checks = [check(status="passed", reason="pass rate 100% meets 90%")]
    classification = Classification(macro_f1=0.75, accuracy=0.8, total=5, classes=[], confusions=[])
    passing = run([case(0, passed=True)], status="passed", checks=checks, classification=classification, filtered=True)
    live = Page(markdown(report(passing))).live
    assert "pass rate 100% meets 90%" in live
    assert "Only the selected cases ran." in live
    assert "macro F1 0.750" in live


@pytest.mark.parametrize("limit", [65_000, 1024 * 1024])
def test_thousands_of_failures_fit_and_the_rest_are_counted(limit):
    cases = [case(number, output="雪" * 1000) for number in range(2999)] + [case(2999, change="regressed")]
    text = markdown(report(run(cases)), limit)
    shown = len(re.findall(r"(?m)^#### `case-", text))
    assert len(text.encode()) <= limit
    assert "0 of 3,000 passed" in text
    assert "`case-2999` regressed" in text
    assert shown >= 10
    assert f"{3000 - shown:,} more cases" in text


def test_hundreds_of_runs_fit_with_the_failing_one_first():
    runs = [run([case(0, passed=True)], status="passed", suite=f"suite-{number}") for number in range(900)]
    text = markdown(report(*runs, run([case(0)], suite="broken")), 65_000)
    headings = re.findall(r"(?m)^### .*", text)
    assert len(text.encode()) <= 65_000
    assert "broken" in headings[0]
    assert f"{901 - len(headings)} more runs" in text
