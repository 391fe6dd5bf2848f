"""Text from cases, models and tools stays text in every report, and `--omit-outputs` leaves none of it."""

import re
import zlib
from base64 import b64decode
from xml.etree import ElementTree

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from support.agents import calls

MARKUP = "\n::error::forged\n##[error]forged </details><img src=x> ``` | @octocat \x1b[2J ]]> [[ATTACHMENT|x]]"
PRIVATE = (
    "private_input",
    "private_description",
    "private_tool",
    "private_argument",
    "private_result",
    "private_reply",
)
TEXT_REPORTS = ("console.txt", "summary.md", "annotations.txt", "junit.xml")


def unpacked(page):
    blocks = re.findall(r'data-block="[^"]+">([^<]+)<', page)
    return "".join(zlib.decompress(b64decode(block)).decode() for block in blocks)


@pytest.fixture
def agent(project):
    """An edit that sends an agent to the wrong tool. Its cases have no ids, so their text names them."""

    def answer(call):
        if call["messages"][-1]["role"] == "tool":
            return f"private_reply{MARKUP}"
        tool = "look" if "Be careful" in call.text else f"private_tool{MARKUP}"
        return calls(("look", {}), (tool, {"note": f"private_argument{MARKUP}"}))

    project.server.answer = answer
    cases = [{"q": f"private_input {number}{MARKUP}", "metadata": {"topic": f"sliced{MARKUP}"}} for number in range(8)]
    cases[0]["description"] = f"private_description{MARKUP}"
    cases[1]["id"] = "accepted"
    for case in cases:
        case["found"] = f"private_result{MARKUP}"
    tools = [{"name": "look", "parameters": {"type": "object"}, "returns": "{{found}}"}]
    for wording in ("Be careful.", f"Be quick.{MARKUP}"):
        project.suite(
            prompt={"template": wording + " {{q}}", "tools": tools},
            cases=cases,
            assertions=[{"type": "trajectory", "expected": [{"name": "look"}] * 2, "arguments": "ignore"}],
            verdict={"regression": {"slices": ["topic"], "critical": True}},
            known_failures=[{"id": "accepted", "reason": f"excused{MARKUP}"}],
        )
        if wording == "Be careful.":
            project.commit()
    return project


def test_markup_in_names_transcripts_slices_and_reasons_stays_text(agent):
    assert agent.run("--baseline", "main").code == 1
    console, comment, annotations, junit = (agent.read(f"promptjury-report/{name}") for name in TEXT_REPORTS)
    for text in (console, comment):
        assert [word for word in (*PRIVATE, "sliced", "excused") if word not in text] == []
    for text in (console, comment, junit):
        assert not re.search(r"(?m)^\s*::|##\[|\x1b", text)
    assert all(re.match(r"::(error|warning|notice) (file|title)=", line) for line in annotations.splitlines())
    assert not re.search(r"##\[|\x1b", annotations)
    html = cmarkgfm.github_flavored_markdown_to_html(comment, Options.CMARK_OPT_UNSAFE)
    assert "<img" not in html
    assert html.count("</details>") == html.count("<details")
    assert "@octocat" not in re.sub(r"(?s)<code.*?</code>", "", html)
    assert len(ElementTree.fromstring(junit).findall(".//failure")) == 8
    assert "[[ATTACHMENT" not in junit


@pytest.mark.parametrize("afterwards", [False, True])
def test_omit_outputs_leaves_no_input_in_a_name_and_no_step_of_a_transcript(agent, afterwards):
    if afterwards:
        agent.run("--baseline", "main")
        assert "private_reply" in unpacked(agent.read("promptjury-report/index.html"))
        outcome = agent.cli("report", "latest", "--out", "shared", "--omit-outputs")
    else:
        outcome = agent.run("--baseline", "main", "--out", "shared", "--omit-outputs")
    assert "regressed" in agent.read("shared/summary.md")
    written = {file.name: file.read_text(encoding="utf-8") for file in (agent.root / "shared").iterdir()}
    written["the page's data"] = unpacked(written["index.html"])
    written["printed"] = outcome.out + outcome.err
    assert [(name, word) for name, text in written.items() for word in PRIVATE if word in text] == []
