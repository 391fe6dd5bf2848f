import subprocess
import sys

import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptjury.templating import TemplateError, Use, collect_includes, compile_template


def compiled(text, syntax, **files):
    return compile_template(text, syntax, collect_includes(text, syntax, files.__getitem__))


PIECES = ["{{a}}", "{{ b }}", "{{true}}", "{{1}}", "{", "}", "x", " ", "\n", "\r\n", "\r", "%", "#", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_a_simple_template_renders_as_jinja_does(pieces):
    text = "{{a}}-" + "".join(pieces)
    values = {"a": "{{b}}\r\n", "b": "<b>"}
    try:
        expected = jinja2.Template(text.replace("{{true}}", "{{'true'}}"), keep_trailing_newline=True).render(values)
    except jinja2.TemplateSyntaxError:
        with pytest.raises(TemplateError):
            compile_template(text)
    else:
        assert compile_template(text).render(values) == expected


def test_a_simple_template_imports_no_template_library():
    code = (
        "import sys; from promptjury.templating import compile_template;"
        "compile_template('Say {{ q }}').render({'q': 1}); print({'jinja2', 'mstache'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("text", ["{{a.b}}", "{{- a['b'] -}}", "{# why #}{{ a.b | list }}"])
def test_one_expression_keeps_its_type(text):
    assert compile_template(text).value({"a": {"b": [1, None]}}) == [1, None]


@pytest.mark.parametrize("text", ["{{a.c}}", "{{[a.c]}}", "x {{a.c}}", "{{other}}"])
def test_a_missing_value_is_an_error(text):
    with pytest.raises(TemplateError) as caught:
        compile_template(text).value({"a": {}})
    assert caught.value.missing


def test_jinja_includes_nest_and_see_the_loop_around_them():
    text = '{% for rule in rules %}{% include "rule" %}{% endfor %}'
    template = compiled(text, "jinja", rule='{{loop_name}} {{rule}}{% include "end" %}', end="{{mark}}")
    assert template.includes == ("rule",)
    assert template.variables == {"rules", "loop_name", "mark"}
    assert template.render({"rules": ["a", "b"], "loop_name": "Rule", "mark": ";"}) == "Rule a;Rule b;"


def test_jinja_extends_and_imports():
    text = '{% extends "base" %}{% block body %}{% from "macros" import shout %}{{shout(q)}}{% endblock %}'
    files = {"base": "[{% block body %}{% endblock %}]", "macros": "{% macro shout(x) %}{{x | upper}}{% endmacro %}"}
    assert compiled(text, "jinja", **files).render({"q": "hi"}) == "[HI]"


def test_the_name_of_an_included_template_must_be_written_out():
    with pytest.raises(TemplateError, match="cannot be a variable"):
        compile_template("{% include name %}")


def test_a_mistake_in_an_included_template_names_it():
    with pytest.raises(TemplateError, match="line 2 of `part`"):
        compiled('{% include "part" %}', "jinja", part="fine\n{% if %}")


@pytest.mark.parametrize(("text", "syntax"), [('{% include "me" %}', "jinja"), ("{{> me}}", "mustache")])
def test_a_template_that_includes_itself_is_an_error(text, syntax):
    with pytest.raises(TemplateError):
        compiled(text, syntax, me=text).render({})


@pytest.mark.parametrize(("text", "syntax"), [('{% include "x" %}', "jinja"), ("{{> x}}", "mustache")])
def test_an_include_that_was_not_collected_is_an_error(text, syntax):
    with pytest.raises(TemplateError, match="cannot include `x`"):
        compile_template(text, syntax).render({})


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        ("{{html}} {{{html}}} {{&html}}", "<a&'> <a&'> <a&'>"),
        ("{{#items}}{{name}}/{{title}};{{/items}}", "a/T;b/T;"),
        ("{{#words}}{{.}}:{{title}} {{/words}}", "x:T y:T "),
        ("{{^absent}}none{{/absent}}{{#absent}}{{never}}{{/absent}}", "none"),
        ("{{#words}}\n- {{.}}\n{{/words}}\n", "- x\n- y\n"),
        ("{{items.0.name}} {{words}} {{flag}} [{{nothing}}]{{! comment }}", 'a ["x", "y"] true []'),
        ("{{=<% %>=}}{{title}} <%title%>", "{{title}} T"),
        ("Rules:\n  {{> rules}}\n", "Rules:\n  a\n  T\n"),
    ],
)
def test_mustache(text, rendered):
    values = {
        "html": "<a&'>",
        "items": [{"name": "a"}, {"name": "b"}],
        "words": ["x", "y"],
        "title": "T",
        "flag": True,
        "nothing": None,
    }
    assert compiled(text, "mustache", rules="a\n{{title}}\n").render(values) == rendered


def test_mustache_reports_the_names_that_it_reads():
    template = compiled("{{a.b}}{{#items}}{{name}}{{> row}}{{/items}}{{> end}}", "mustache", row="{{n}}", end="{{z}}")
    assert template.variables == {"a", "items", "z"}
    assert {use.path for use in template.uses if use.has_fallback} == {("name",), ("n",)}
    assert template.includes == ("row", "end")


def test_mustache_refuses_a_missing_variable():
    with pytest.raises(TemplateError, match="Did you mean `question`"):
        compile_template("{{#on}}{{qestion}}{{/on}}", "mustache").render({"on": True, "question": "?"})


@pytest.mark.parametrize("text", ["{{#a}}x", "{{/a}}", "{{a"])
def test_mustache_refuses_what_is_not_closed(text):
    with pytest.raises(TemplateError, match="not valid"):
        compile_template(text, "mustache")


def test_jinja_reports_how_each_variable_is_used():
    text = "{{a.b[0]}} {{c | default(d)}}\n{% for x in xs %}{{x}}{{e | trim}}{% endfor %}"
    assert compile_template(text).uses == (
        Use(("a", "b", 0), printed=True),
        Use(("c",), has_fallback=True),
        Use(("d",)),
        Use(("xs",), line=2),
        Use(("e",), line=2, conditional=True),
    )


@pytest.mark.parametrize(
    ("text", "syntax"), [("x\n{{q}}", "jinja"), ("x\n{q}", "format"), ("x\n$q", "dollar"), ("x\n{{q}}", "mustache")]
)
def test_every_syntax_reports_the_line_of_a_use(text, syntax):
    assert compile_template(text, syntax).uses == (Use(("q",), line=2, printed=True),)


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        ("[{{absent}}{{absent.field}}{{nothing}}]", "[]"),
        ("{{items}} {{items.length}} {{items | dump}}", 'a,2 2 ["a",2]'),
        ("{% if empty %}yes{% endif %} {{nothing == null}}", "yes true"),
        ("{{('{\"a\": 1}' | load).a}}", "1"),
    ],
)
def test_nunjucks_follows_javascript(text, rendered):
    assert compile_template(text, "nunjucks").render({"items": ["a", 2.0], "empty": [], "nothing": None}) == rendered


def test_a_tilde_joins_values_as_json():
    values = {"items": ["a", None], "ok": True}
    join = '{{ "got " ~ items ~ ok }}'
    assert compile_template(join).render(values) == 'got ["a", null]true'
    assert compile_template(join).value(values) == 'got ["a", null]true'
    assert compiled('{% include "part" %}', "jinja", part=join).render(values) == 'got ["a", null]true'


def test_a_tilde_does_not_hide_a_missing_variable():
    with pytest.raises(TemplateError, match="missing"):
        compile_template('{{ "got " ~ absent }}').render({})
