import asyncio
import subprocess
import sys

import pytest

import promptjury
from promptjury.testing import assert_output, assert_run, assert_suite

CASES = [{"id": "good", "q": "ok"}, {"id": "bad", "q": "no"}]
PLUGIN = """
    import promptjury

    @promptjury.metric("word_count")
    class WordCount(promptjury.Metric):
        at_most: int

        async def grade(self, context):
            seen = (context.rendered_input, context.variables["q"], context.messages[0].role, context.provider)
            assert seen == (context.output, context.output, "user", "local/m") and context.reply.usage.input_tokens
            words = len(context.output.split())
            return promptjury.Grade(1 / (words - 2) and words <= self.at_most, f"{words} words")

    @promptjury.reporter("tally", file="tally.txt")
    def tally(report):
        return " ".join(result.status for run in report.runs for result in run.results)
"""


def test_a_suite_is_loaded_run_and_rendered(project):
    suite = promptjury.load_suite(project.suite(cases=CASES))
    assert [case.id for case in suite.definition.cases] == ["good", "bad"] and not project.server.calls
    report = suite.run(samples=2)
    assert (report.status, report.exit_code, report.runs[0].results[1].attempts[1].output) == ("failed", 1, "no")
    assert promptjury.render(report, "junit") == project.read("promptjury-report/junit.xml")
    assert promptjury.load_report(report.runs[0].id).runs[0].summary == report.runs[0].summary


def test_both_forms_work_inside_a_running_loop(project):
    async def notebook():
        graded = promptjury.evaluate("ok", {"type": "contains", "value": "ok"})
        return graded.passed, promptjury.run().status, (await promptjury.run_async(cache="off")).status

    project.suite()
    assert asyncio.run(notebook()) == (True, "passed", "passed")


def test_bad_input_raises_with_its_diagnostics(project):
    project.suite(template="{{qq}}")
    with pytest.raises(promptjury.Problem, match="qq") as raised:
        promptjury.run()
    assert raised.value.diagnostics[0].source.file == "evals/s.eval.yaml"
    with pytest.raises(promptjury.Problem, match="Did you mean `samples`"):
        promptjury.run(sampels=2)


@pytest.mark.parametrize("way", ["file", "module", "entry point"])
def test_custom_metrics_and_reporters_register_like_the_built_in_ones(project, way):
    project.write("site/mine.py" if way == "entry point" else "mine.py", PLUGIN)
    project.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    project.write("site/mine-1.dist-info/entry_points.txt", "[promptjury.plugins]\nmine = mine\n")
    project.configure(plugins={"file": ["mine.py"], "module": ["mine"]}.get(way, []))
    project.suite(
        cases=[{"q": "one"}, {"q": "two crashes"}, {"q": "three is many"}],
        assertions=[{"type": "word_count", "atMost": 1}],
    )
    outcome = project.process("run", "--format", "tally", env={"PYTHONPATH": "site"} if way == "entry point" else {})
    assert outcome.out == project.read("promptjury-report/tally.txt") == "passed errored failed"


def test_inline_output_is_asserted_with_a_short_message():
    assert_output("Mars", {"type": "contains", "value": "Mars"})
    with pytest.raises(AssertionError) as raised:
        assert_output("Venus", {"type": "contains", "value": "Mars"}, {"type": "regex", "value": "^V"})
    assert str(raised.value) == '1 of 2 assertions not met by "Venus"\n  contains: "Mars" is not in "Venus"'


def test_a_suite_is_run_stored_and_gated(project):
    project.suite(cases=CASES, verdict={"passing_threshold": 0.5})
    assert assert_suite().runs[0].id == assert_run("latest").runs[0].id
    project.suite(cases=CASES, verdict=None)
    with pytest.raises(AssertionError, match=r"bad \(evals/s.eval.yaml:\d+\): contains"):
        assert_suite()


def test_the_pytest_plugin_imports_nothing_until_its_fixture_is_used(project):
    project.write(
        "test_mine.py",
        """
        import sys

        def test_first():
            loaded = {name for name in sys.modules if name.startswith("promptjury")}
            assert loaded == {"promptjury", "promptjury.pytest_plugin"}

        def test_second(promptjury):
            promptjury.assert_output("Venus", {"type": "contains", "value": "Mars"})
        """,
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-o", "addopts="], capture_output=True, text=True, env={}
    )
    assert "1 failed, 1 passed" in done.stdout and '"Mars" is not in "Venus"' in done.stdout


def test_a_result_is_true_only_if_it_passed():
    check = {"type": "contains", "value": "Mars"}
    assert promptjury.evaluate("Mars", check) and not promptjury.evaluate("Venus", check)


def test_only_text_or_a_context_is_graded():
    with pytest.raises(promptjury.Problem, match="cannot be graded"):
        promptjury.evaluate({"a": 1}, {"type": "is_json"})


@pytest.mark.parametrize(("template", "status"), [("pii", "errored"), ("relevance", "completed")])
def test_a_rubric_of_absence_cannot_pass_a_cut_off_reply(project, template, status):
    project.server.answer = lambda call: {"reasoning": "Fine.", "score": 100}
    reply = promptjury.Reply("His SSN is", finish_reason="length")
    context = promptjury.Context(reply.text, rendered_input="Who is he?", reply=reply)
    assert promptjury.evaluate(context, {"type": "rubric_judge", "template": template}).status == status
