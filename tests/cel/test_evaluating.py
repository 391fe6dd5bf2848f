import random
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import pytest

from promptjury.cel import Deferred, EvaluationError, compile_expression


class Lazy(Mapping):
    """Records what is read, and raises the values that are exceptions."""

    def __init__(self, **values):
        self.held, self.read = values, []

    def __getitem__(self, key):
        self.read.append(key)
        if isinstance(self.held[key], Exception):
            raise self.held[key]
        return self.held[key]

    def __iter__(self):
        return iter(self.held)

    def __len__(self):
        return len(self.held)


def failure(source, bindings):
    with pytest.raises(EvaluationError) as caught:
        compile_expression(source).evaluate(bindings)
    return caught.value


@pytest.mark.parametrize(
    ("source", "read"),
    [
        ("output.ok && judge.a.score >= 8", []),
        ("!(!output.ok || judge.a.score >= 8)", []),
        ("output.ok ? judge.a.score > 0 : judge['b'].score > 1", ["b"]),
        ("!has(judge.b)", ["b"]),
        ("!('b' in judge)", ["b"]),
        ("output.missing && judge.b.score > 1 && judge.a.score > 1", ["b"]),
        ("['b', 'a'].all(alias, judge[alias].score > 1)", ["b"]),
    ],
)
def test_only_what_is_reached_is_read_and_explaining_reads_no_more(source, read):
    judge = Lazy(a=Deferred("a"), b={"score": 1})
    bindings = Lazy(output={"ok": False}, judge=judge, case=Deferred("case"))
    expression = compile_expression(source)
    assert expression.evaluate(bindings) is False
    assert judge.read == read
    assert expression.explain(bindings)
    assert set(judge.read) == set(read)


@pytest.mark.parametrize(
    "source",
    ["judge.a || true", "1 / 0 > 0 || judge.a", "[1].exists(x, judge.a)", "has(judge.a)", "judge['' + 'a']", "judge"],
)
def test_nothing_absorbs_a_deferred_value(source):
    waiting = Deferred("a")
    with pytest.raises(Deferred) as caught:
        compile_expression(source).evaluate({"judge": Lazy(a=waiting)})
    assert caught.value is waiting
    assert waiting.key == "a"


def test_an_error_from_a_binding_is_a_cel_error():
    broken = EvaluationError("the judge failed", frozenset({"judge"}))
    bindings = {"judge": Lazy(a=broken), "output": {}}
    assert compile_expression("judge.a.ok || true").evaluate(bindings) is True
    assert compile_expression("judge.a.ok && false").evaluate(bindings) is False
    for source in ("judge.a.ok || false", "has(judge.a)", "size(judge['' + 'a']) > 0", "output.ok || judge.a.ok"):
        assert failure(source, bindings) is broken


@pytest.mark.parametrize(
    ("source", "message", "roots"),
    [
        ("output.answer == case.n", "output.answer: no such field", {"output"}),
        ("output.n == case.missing", "case.missing: no such field", {"case"}),
        ("true && (output.n > 3)", "output.n > 3: cannot compare string with int", {"output"}),
        ("output.n <\n  case.n", "output.n < case.n: cannot compare string with int", {"output", "case"}),
        ("output.n == 'x' && case.n", "case.n: expected bool, not int", {"case"}),
        ("output.rows.all(row, row.id == case.n)", "row.id: no such field", {"output"}),
        ("case.rows.all(row, row.id == output.n)", "row.id: no such field", {"case"}),
        ("output.lines.all(line, line > 0)", "output.lines: no such field", {"output"}),
        ("output.n == string(1 / 0)", "1 / 0: division by zero", set()),
        ("other", "other: no such name", {"other"}),
    ],
)
def test_an_error_names_the_smallest_part_and_what_it_depends_on(source, message, roots):
    error = failure(source, {"output": {"n": "x", "rows": [{}]}, "case": {"n": 1, "rows": [{}]}})
    assert (str(error), error.roots) == (message, roots)


@pytest.mark.parametrize(
    ("source", "explanation"),
    [
        ("o.answer == expected", 'o.answer == expected: "Venus" != "Mars"'),
        ("o.n > 0 && o.n != 2 && false", "o.n != 2: 2 == 2"),
        ("o.n > 2 || (o.ok || o.n <= 1.5)", "o.n > 2: 2 <= 2; o.ok: false; o.n <= 1.5: 2 > 1.5"),
        ("!o.answer.contains('en')", '!o.answer.contains(\'en\'): "Venus" contains "en"'),
        ("!(o.ok || o.n in o.xs)", "!(o.ok || o.n in o.xs): o.n in o.xs: 2 is in [2, -1]"),
        ("!!o.ok", "!!o.ok: !o.ok is true"),
        ("o.answer.endsWith(expected)", 'o.answer.endsWith(expected): "Venus" does not end with "Mars"'),
        ("o.answer.matches('^M')", 'o.answer.matches(\'^M\'): "Venus" does not match "^M"'),
        ("o.xs.size() > 2", "o.xs.size() > 2: 2 <= 2, where o.xs is [2, -1]"),
        ("o.xs.all(x, x > 0)", "o.xs.all(x, x > 0): fails for x = -1 (x > 0: -1 <= 0)"),
        ("o.xs.exists(x, x > 5)", "o.xs.exists(x, x > 5): holds for no item of [2, -1]"),
        ("!o.xs.exists(x, x < 0)", "!o.xs.exists(x, x < 0): holds for x = -1 (x < 0: -1 < 0)"),
        ("o.xs.exists_one(x, x < 5)", "o.xs.exists_one(x, x < 5): holds for 2 items of [2, -1]"),
        ("has(o.why)", 'has(o.why): "why" is missing'),
        ("o.ok ? true : o.n == 3", "o.n == 3: 2 != 3"),
        ("o.n > 5 ? true : false", "o.n > 5: 2 <= 5"),
    ],
)
def test_a_false_expression_explains_itself(source, explanation):
    bindings = {"o": {"answer": "Venus", "n": 2, "ok": False, "xs": [2, -1]}, "expected": "Mars"}
    expression = compile_expression(source)
    assert expression.evaluate(bindings) is False
    assert expression.explain(bindings) == explanation


def test_long_values_are_clipped_but_their_difference_shows():
    explanation = compile_expression("a == b").explain({"a": "x" * 5000 + "cat", "b": "x" * 5000 + "dog"})
    assert explanation.endswith('from position 5000, "cat" != "dog"')
    assert len(explanation) < 300


NOISE = "".join(random.Random(1).choices("ab", k=1_000_000))
LARGE = {"xs": list(range(1000)), "text": "x" * 1000, "noise": NOISE}


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("xs.all(a, xs.all(b, xs.all(c, true))) || true", "250 ms"),
        ("[1]" + ".map(a, [a, a, a, a])" * 20 + ".all(a, a == a)", "250 ms"),
        ("noise.matches('[ab]*a[ab]{999}c')", "250 ms"),
        ("[text]" + ".map(a, a + a)" * 28, "64 MiB|250 ms"),
        ("text.replace('x', text).replace('x', text) == '' || true", "64 MiB"),
        ("xs.map(x, '').join(noise)", "64 MiB"),
        ("xs.map(x, noise)", "64 MiB"),
    ],
)
def test_runaway_work_is_stopped_on_any_thread(source, limit):
    with ThreadPoolExecutor(1) as pool, pytest.raises(EvaluationError, match=limit) as caught:
        pool.submit(compile_expression(source).evaluate, LARGE).result()
    assert caught.value.roots == set()


def test_large_but_plain_work_is_allowed():
    assert compile_expression(r"noise.matches(r'^\pL+$') && !noise.matches(r'\pL\d')").evaluate(LARGE) is True
    assert compile_expression("xs.all(x, noise.trim().size() > x)").evaluate(LARGE) is True


def test_waiting_is_not_counted():
    class Slow(Lazy):
        def __getitem__(self, key):
            time.sleep(0.3)
            return super().__getitem__(key)

    assert compile_expression("score + 1").evaluate(Slow(score=1)) == 2


def test_data_nested_without_end_is_an_error():
    nested = []
    for _ in range(20_000):
        nested = [nested]
    assert "nested too deeply" in str(failure("a == a", {"a": nested}))


@pytest.mark.parametrize("output", ['{"answer": 7}', 'Here it is:\n```json\n{"answer": 7}\n```', {"answer": 7}])
def test_json_reads_a_reply_whether_it_is_bare_fenced_or_already_parsed(output):
    assert compile_expression("json(output).answer").evaluate({"output": output}) == 7


def test_json_blames_the_output_that_is_not_json():
    error = failure("json(output).answer", {"output": "Seven"})
    assert str(error).startswith('json(output): "Seven" is not JSON')
    assert error.roots == {"output"}
