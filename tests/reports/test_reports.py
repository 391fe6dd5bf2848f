import json
import os
import pty
import re
from xml.etree import ElementTree

import jsonschema
import pytest
import xmlschema
from PIL import Image
from support.model_server import Fail, Say
from support.project import shared

FILES = {
    "console": "console.txt",
    "json": "results.json",
    "junit": "junit.xml",
    "github": "annotations.txt",
    "markdown": "summary.md",
}
HOSTILE = (
    "\x1b[31mred\x00 ]]> [/note] 雪 \ufffe\n  ::error::forged\r::stop-commands::x ##[error]y [[ATTACHMENT|/etc/passwd]]"
)


@pytest.fixture
def mixed(project):
    project.server.answer = lambda call: {"boom": Fail(), "odd": HOSTILE}.get(call.last, call.last)
    project.suite(cases=[{"id": "good", "q": "ok"}, {"id": "::bad", "q": "odd"}, {"id": "broken", "q": "boom"}])
    return project


def junit(project):
    return ElementTree.fromstring(project.read("promptjury-report/junit.xml").encode())


@pytest.mark.parametrize("name", FILES)
def test_standard_output_is_the_chosen_file_and_nothing_else(mixed, name):
    assert mixed.run("--format", name).out == mixed.read(f"promptjury-report/{FILES[name]}")


@pytest.mark.parametrize("name", FILES)
def test_no_format_lets_model_text_issue_a_workflow_command(mixed, name):
    assert not re.search(r"##\[|(^|[\r\n])\s*::(error::forged|stop-commands)", mixed.run("--format", name).out)


def test_results_json_follows_its_schema_and_renders_every_other_report(mixed):
    jsonschema.validate(mixed.run().report, json.loads(mixed.cli("schema", "results").out))
    assert mixed.cli("report", "promptjury-report/results.json", "--out", "again").code == 0
    for file in (*FILES.values(), "index.html"):
        assert mixed.read(f"again/{file}") == mixed.read(f"promptjury-report/{file}")


def test_a_newer_or_damaged_report_is_refused(mixed):
    mixed.write("newer.json", mixed.run().report | {"schema_version": 2})
    mixed.write("torn.json", mixed.read("promptjury-report/results.json")[:500])
    assert "Upgrade promptjury" in mixed.cli("report", "newer.json").err
    assert mixed.cli("report", "torn.json").code == 2


def test_the_console_opens_on_the_verdict_and_the_failure_and_obeys_no_model_text(mixed):
    lines = mixed.run().out.splitlines()
    assert lines[0].startswith("FAILED  1 of 3")
    assert re.fullmatch(r"FAILED  ::bad  evals/s.eval.yaml:\d+", lines[2])
    assert '"ok" is not in' in lines[3]
    assert "[/note] 雪" in "".join(lines)
    assert not [line for line in lines if line.lstrip().startswith("::") or "##[" in line or "\x1b" in line]


def test_junit_is_well_formed_and_its_counts_are_true(mixed):
    mixed.run()
    (suite,) = root = junit(mixed)
    outcomes = {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")}
    assert outcomes == {"passing_threshold": ["failure"], "good": [], "::bad": ["failure"], "broken": ["error"]}
    assert [(each.get("tests"), each.get("failures"), each.get("errors")) for each in (root, suite)] == [
        ("4", "2", "1")
    ] * 2
    assert all(case.get("time") and case.get("file") for case in suite.iter("testcase"))
    assert "[[ATTACHMENT" not in mixed.read("promptjury-report/junit.xml")


def test_junit_fits_jenkins_schema_but_for_the_places_of_cases(mixed):
    mixed.run()
    for case in (root := junit(mixed)).iter("testcase"):
        del case.attrib["file"], case.attrib["line"]
    assert list(xmlschema.XMLSchema(shared("oracles/junit-10.xsd")).iter_errors(root)) == []


def test_a_failing_gate_fails_junit_even_if_every_case_passed(project):
    project.suite(policy={"rules": [{"id": "quick", "type": "average_latency_ms", "maximum": 0.1}]})
    assert project.run().statuses == ["passed"]
    assert [case.get("name") for case in junit(project).iter("testcase") if case.find("failure") is not None] == [
        "quick"
    ]


def test_junit_skips_a_known_failure_and_names_a_case_that_has_no_id(project):
    cases = [{"id": "legal", "q": "no"}, {"q": "ok, and this?"}]
    project.suite(cases=cases, known_failures=[{"id": "legal", "reason": "Not written yet"}])
    assert project.run().code == 0
    (suite,) = junit(project)
    _, known, unnamed = suite.iter("testcase")
    assert known.find("skipped").get("message") == "known failure: Not written yet"
    assert re.fullmatch(r"ok, and this\? \[\w+\]", unnamed.get("name"))
    assert suite.attrib.items() >= {"tests": "3", "failures": "0", "errors": "0", "skipped": "1"}.items()


def test_every_format_rounds_a_rate_the_same_way(project):
    project.suite(cases=[{"id": f"c{number}", "q": "ok" if number < 9 else "no"} for number in range(16)])
    project.run()
    for file in ("console.txt", "summary.md", "junit.xml", "annotations.txt"):
        assert set(re.findall(r"56\.\d+%", project.read(f"promptjury-report/{file}"))) == {"56.3%"}, file


def test_every_report_says_that_nothing_gates(project):
    project.suite(verdict=None)
    project.run()
    for file in (*FILES.values(), "index.html"):
        assert "nothing gates" in project.read(f"promptjury-report/{file}").lower(), file


def test_a_narrow_locale_does_not_kill_the_output(mixed):
    outcome = mixed.process(
        "run", env={"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    )
    assert outcome.code == 1
    assert "雪" in outcome.out
    assert "雪" in mixed.read("promptjury-report/console.txt")


def test_progress_is_a_bar_on_a_terminal_and_plain_lines_in_a_log(mixed):
    assert mixed.process("run").err.splitlines()[0] == "Running: 0 of 3"
    ours, theirs = pty.openpty()
    mixed.process("run", stderr=theirs, env={"TERM": "xterm"})
    assert "━" in os.read(ours, 65536).decode(errors="replace")


def test_the_report_and_state_folders_ignore_themselves(mixed):
    mixed.commit()
    mixed.run()
    assert mixed.git("status", "--porcelain") == ""


def test_an_image_is_previewed_but_not_stored(project):
    Image.effect_noise((800, 600), 60).save(project.root / "scan.png")
    project.suite(cases=[{"id": "a", "q": "ok", "documents": ["../scan.png"]}])
    (preview,) = project.run().run["thumbnails"].values()
    assert preview.startswith("data:image/webp")
    assert len(project.read("promptjury-report/results.json")) < 30_000


def test_omitting_outputs_leaves_no_trace_of_them(project):
    def answer(call):
        if call["model"] == "judge":
            return {"reasoning": "canary reasoning", "score": 10}
        return (
            Fail(400, "canary echoed")
            if "boom" in call.last
            else Say('{"k": "canary out"}', message={"reasoning_content": "canary"})
        )

    project.server.answer = answer
    checks = [{"type": "json_deep_compare", "expected": {"k": "{{q}}"}}, {"type": "rubric_judge", "rubric": "Good."}]
    keys = {
        "cases": [{"id": "a", "q": "canary in", "metadata": {"notes": "canary"}}, {"id": "b", "q": "canary boom"}],
        "classification": {"expected": "q", "predicted": "output"},
    }
    project.suite(assertions=checks, **keys)
    project.commit()
    project.suite(template="Now {{q}}", assertions=checks, **keys)
    outcome = project.run("--omit-outputs", "--baseline", "HEAD")
    assert outcome.statuses == ["failed", "errored"]
    assert not (project.root / ".promptjury").exists()
    assert "canary" not in outcome.out + "".join(
        project.read(f"promptjury-report/{file}") for file in (*FILES.values(), "index.html")
    )


def test_no_key_reaches_a_report_the_cache_the_history_or_a_recording(project, monkeypatch):
    monkeypatch.setenv("FAKE_KEY", "canary-123456")
    project.configure({"api_key_env": "FAKE_KEY", "headers": {"X-Key": "{{env.FAKE_KEY}}"}})
    project.server.answer = lambda call: Fail(400, "bad canary-123456") if call.last == "boom" else "ok canary-123456"
    project.suite(cases=[{"q": "hi"}, {"q": "boom"}])
    outcome = project.run("--record", "replies.jsonl")
    written = b"".join(file.read_bytes() for file in project.root.rglob("*") if file.is_file())
    assert outcome.statuses == ["passed", "errored"]
    assert b"canary-123456" not in written + outcome.out.encode()
