import pytest

from promptjury.cel import check_types, compile_expression

STRING, INTEGER, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}


def record(extra=None, /, **properties):
    return {"type": "object", "properties": properties} | ({} if extra is None else {"additionalProperties": extra})


def array(items):
    return {"type": "array", "items": items}


TREE = {
    "$ref": "#/$defs/Node",
    "$defs": {"Node": record(False, label=STRING, children=array({"$ref": "#/$defs/Node"}))},
}
SCOPE = {
    "case": record(False, n=STRING, total=INTEGER, ids=array(STRING), nothing={"type": "null"}),
    "output": record(
        answer=STRING,
        ok={"type": "boolean"},
        score=NUMBER,
        right=INTEGER,
        ids=array(INTEGER),
        rows=array(record(False, name=STRING)),
        note={"anyOf": [STRING, {"type": "null"}]},
        either={"type": ["string", "integer"]},
        label={"enum": ["yes", "no"]},
        version={"const": 2},
        pet={"oneOf": [record(False, barks={}), record(False, purrs={})]},
        both={"allOf": [record(a=STRING), record(b=INTEGER)]},
        counts=record(INTEGER, total=INTEGER),
        free=record(True, known=STRING),
        pair={"type": "array", "prefixItems": [STRING], "items": INTEGER},
        parent={"$ref": "#"},
        remote={"$ref": "other.json"},
    ),
    "judge": record(False, tree=TREE, plain=STRING),
    "loop": {"anyOf": [{"$ref": "#"}, STRING]},
    "anything": {},
}


def check(source, scope=SCOPE):
    return check_types(compile_expression(source), scope)


@pytest.mark.parametrize(
    "source",
    [
        "output.score > 0.7 && output.score == output.right && output.version == 2.0",
        "int(case.n) == output.right && string(output.right) in case.ids",
        "output.note == null || output.note.size() > 0",
        "output.answer != null && case.nothing != output.answer",
        "output.either == 1 || output.either == 'one'",
        "output.pet.barks || output.pet.purrs",
        "output.both.a.size() == output.both.b",
        "output.counts.totals > 0 && output.free.knows == 1",
        "has(case.hint) && case.hint == 1",
        "'extra' in case ? case.extra : true",
        "type(case.n) == int ? case.n > 1 : dyn(case.n) == 1",
        "output.pair[0] == 'a' && output.pair[1] == 1",
        "output.rows.map(row, row.name).all(name, name in case.ids)",
        "judge.tree.children[0].children.exists(child, child.label == output.parent.parent.answer)",
        "anything.a[0].size() > output.remote.x && loop == 1",
        "double(output.right) / case.total > 0.5 && output.score / 2.0 > 1 && int(output.score) / int(case.n) == 7 / 2",
        "output.answer.split(',')[0].trim() == case.n",
    ],
)
def test_what_can_work_has_no_finding(source):
    assert check(source).findings == []


@pytest.mark.parametrize(
    ("source", "at", "said"),
    [
        ("outptu.ok", "outptu", "Did you mean `output`?"),
        ("output.anwser == 'a'", "anwser", "Did you mean `answer`?"),
        ("has(output.anwser)", "anwser", "Did you mean `answer`?"),
        ("case.colour", "colour", "has no field `colour`"),
        ("output.rows.all(row, row.nmae != '')", "nmae", "Did you mean `name`?"),
        ("judge.tree.children[0].lable", "lable", "Did you mean `label`?"),
        ("output.pet.flies", "flies", "`barks`"),
        ("judge.plain.score > 1", "score", "Declare an output schema"),
        ("output.ids.length > 1", "length", "`output.ids.size()`"),
        ("output.rows.name", "name", "`output.rows[0]`"),
        ("case.n == output.right", "==", "`int(case.n)`"),
        ("output.score != case.n", "!=", "`double(case.n)`"),
        ("output.note == 1", "==", "`int(output.note)`"),
        ("output.label == true", "==", "`bool(output.label)`"),
        ("output.parent.right == '1'", "==", "Drop the quotes"),
        ("output.counts.other == case.n", "==", "`int(case.n)`"),
        ("case.n in output.ids", "in", "`int(case.n)`"),
        ("case.n in [1, 2]", "in", "`int(case.n)`"),
        ("output.ids == case.ids", "==", "`case.ids.map(x, int(x))`"),
        ("output == case.n", "==", "never equal"),
        ("case.n > 2", ">", "`int(case.n)`"),
        ("'a' in output.answer", "in", "`output.answer.contains('a')`"),
        ("case.ids.contains('a')", "contains", "`'a' in case.ids`"),
        ("output.answer.contains(case.total)", "contains", "`string(case.total)`"),
        ("output.right.size() > 0", "size", "int has no method size()"),
        ("case.n && output.ok", "n &&", "`bool(case.n)`"),
        ("output.answer.all(c, true)", "all", "needs a list or map"),
        ("output.right / case.total > 0.5", "/", "`double(output.right)`"),
        ("output.score / output.score > 0.5", "/", "`double(output.score)`"),
        ("1 + 'a' == 2", "+", "cannot apply `+`"),
    ],
)
def test_what_cannot_work_is_one_certain_finding(source, at, said):
    (finding,) = check(source).findings
    assert finding.certain
    assert source[finding.offset :].startswith(at)
    assert said in f"{finding.message}. {finding.hint}"


@pytest.mark.parametrize(
    "source",
    ["output.confidence > 1", "output.right / 2 == 1", "anything.a / anything.b > 0.5", "output.answer == '{{n}}'"],
)
def test_what_may_work_is_a_doubt(source):
    assert [finding.certain for finding in check(source).findings] == [False]


def test_every_finding_is_reported_with_its_path():
    findings = check("missing.a || judge.tre.label == output.parent.anwser").findings
    assert [finding.path for finding in findings] == [("missing",), ("judge", "tre"), ("output", "parent", "anwser")]


def test_a_field_of_raw_output_asks_for_a_schema():
    (finding,) = check("output.answer == 'a'", {"output": STRING}).findings
    assert "Declare an output schema" in finding.hint


@pytest.mark.parametrize(
    ("source", "types"),
    [
        ("anything > 1", {"boolean"}),
        ("output.note", {"string", "null"}),
        ("output.score", {"integer", "number"}),
        ("output.ok ? case.ids : case.total + 1", {"array", "integer"}),
        ("output.rows[0]", {"object"}),
        ("timestamp(0)", {"string"}),
        ("anything.a", set()),
        ("output.ok ? anything : 1", set()),
        ("missing", set()),
    ],
)
def test_the_types_of_the_result(source, types):
    assert check(source).types == types
