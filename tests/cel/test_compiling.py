import subprocess
import sys

import pytest

from promptjury.cel import ExpressionError, compile_expression


@pytest.mark.parametrize(
    ("source", "offset", "said"),
    [
        ("output = 1", 7, "Write `==`"),
        ("a === b", 4, "Write `==`"),
        ("a == 'x=y' and b", 11, "Write `&&`"),
        ("a or b", 2, "Write `||`"),
        ("a not in b", 2, "Write `!`"),
        ("not(a)", 0, "Write `!`"),
        ("a ==\n  True", 7, "Write `true`"),
        ("len(a) > 1", 0, "`size(x)`"),
        ("a == {{b}}", 8, "not a template"),
        ("a index", 2, "Syntax error at `index`"),
        ("a == 'b", 5, "not closed"),
        pytest.param("'" + "\\\\" * 500, 0, "not closed", id="an open string of escapes"),
        ("(a + ", 4, "ends too early"),
        (" ", 0, "empty"),
        ("a.startswith('b')", 2, "Did you mean `startsWith`?"),
        ("false && contains(a, b)", 9, "Write `x.contains(...)`"),
        ("a.replace('b')", 2, "takes 2 or 3 arguments, not 1"),
        ("a.all(b > 0)", 2, "takes a variable and an expression"),
        ("has(a)", 0, "takes one field"),
        ("a.matches(r'(a)\\1')", 10, "RE2"),
        ("a.matches('x\\d')", 12, "raw string"),
        ("'\\ud800'", 1, "Invalid escape"),
        ("9223372036854775808", 0, "out of range"),
        ("Reply{ok: true}", 5, "no message types"),
    ],
)
def test_a_mistake_is_located_and_has_a_remedy(source, offset, said, capfd):
    with pytest.raises(ExpressionError) as caught:
        compile_expression(source)
    assert said in str(caught.value)
    assert caught.value.hint
    assert caught.value.offset == offset
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("build", "most", "limit"),
    [
        (lambda n: str([0] * n), 255, "256 nodes"),
        (lambda n: " && ".join(["true"] * n), 128, "256 nodes"),
        (lambda n: "[" * n + "1" + "]" * n, 32, "32 levels"),
        (lambda n: "!" * n + "true", 32, "32 levels"),
        (lambda n: "(" * n + "1" + ")" * n, 32, "32 levels"),
    ],
)
def test_size_limits_hold_exactly(build, most, limit):
    assert compile_expression(build(most)).evaluate({})
    for size in (most + 1, 5000):
        with pytest.raises(ExpressionError, match=limit):
            compile_expression(build(size))


@pytest.mark.parametrize(
    ("source", "paths"),
    [
        ("judge['quality'].score > case.expected", {"judge.quality.score", "case.expected"}),
        ("input.userPrompt.text.size() > 0 && has(output.a.b)", {"input.userPrompt.text", "output.a.b"}),
        ("output.rows[0].name + output.rows[case.i].name", {"output.rows.0.name", "output.rows", "case.i"}),
        ("rows.all(row, row.n > least) && row", {"rows", "least", "row"}),
        ("rows.map(x, .x)", {"rows", "x"}),
        ("type(output) in [int, double] && math.abs(n) > 1", {"output", "n"}),
        ("type == 'a' && string.size() > nullable", {"type", "string", "nullable"}),
    ],
)
def test_names_and_paths_are_what_it_may_read(source, paths):
    expression = compile_expression(source)
    assert {".".join(path) for path in expression.paths} == paths
    assert expression.names == {path.partition(".")[0] for path in paths}


def test_a_field_may_have_the_name_of_a_type_or_function():
    bindings = {"type": "a", "string": "b", "size": 1, "package": "c"}
    source = "type(string) == string ? type + string + package + string(size) : ''"
    assert compile_expression(source).evaluate(bindings) == "abc1"


def test_importing_the_package_does_not_load_cel_python():
    code = "import sys, promptjury.cel; print({'celpy', 'lark', 're2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def dotted(paths):
    return {".".join(path) for path in paths}


@pytest.mark.parametrize(
    ("source", "certain", "required"),
    [
        ("output == case.expected", {"output", "case.expected"}, {"output", "case.expected"}),
        ("output.ok && judge.a.ok", {"output.ok"}, {"output.ok", "judge.a.ok"}),
        ("a || b", {"a"}, set()),
        ("!(a && b)", {"a"}, set()),
        ("a ? b : c", {"a"}, {"a"}),
        ("xs.all(x, x > least)", {"xs"}, {"xs"}),
        ("has(case.n) && n > case.n.m && other", {"case.n"}, {"other"}),
        ("'n' in case && case.n > 1", {"case"}, {"case"}),
        ("output == 'has(x) || y ? z'", {"output"}, {"output"}),
    ],
)
def test_which_paths_are_certain_to_be_read_and_which_are_required(source, certain, required):
    expression = compile_expression(source)
    assert dotted(expression.certain_paths) == certain
    assert dotted(expression.required_paths) == required


@pytest.mark.parametrize(
    ("source", "searched"),
    [
        ("output.contains(case.want.trim().lowerAscii())", {"case.want"}),
        ("output.size() > n && matches(output, pattern)", {"pattern"}),
        ("want == '' || output.contains(want)", set()),
        ("output.contains('a.contains(b)')", set()),
    ],
)
def test_which_paths_are_searched_for(source, searched):
    assert dotted(compile_expression(source).searched_paths) == searched
