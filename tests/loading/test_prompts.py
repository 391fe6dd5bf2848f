"""What is sent: templates, prompts read where production keeps them, conversations and documents."""

import base64
import io

import pytest
from PIL import Image


@pytest.mark.parametrize(
    ("template", "value", "text"),
    [
        ("{{q}}", "css {#top} and {{ 7*7 }}", "css {#top} and {{ 7*7 }}"),
        ("{{q | trim}}", '3 < 4 & "ok"', '3 < 4 & "ok"'),
        ("a\n---\n{{q}}", "b", "a\n---\nb"),
        ("{{q}}", {"é": [True, None]}, '{"é": [true, null]}'),
        ("{{q | tojson}}", {"b": "<", "a": 1}, '{"b": "<", "a": 1}'),
        ("{% for x in q.items %}{{x}};{% endfor %}", {"items": [1, 2]}, "1;2;"),
        ("{{q}} {{tone | default('plain')}}", "a", "a plain"),
    ],
)
def test_a_template_is_rendered_once_and_unescaped(sent, template, value, text):
    assert sent({"template": template}, q=value) == [("user", text)]


@pytest.mark.parametrize("template", ["{{q.__class__}}", "{{'{0.__class__}'.format(q)}}", "{% include 'x' %}"])
def test_a_template_reaches_nothing_but_its_data(project, template):
    project.suite(template=template)
    assert "evals/s.eval.yaml" in project.refusal()


@pytest.mark.parametrize(
    ("file", "content", "keys"),
    [
        ("p.txt", "Say {{q}} {}", {}),
        ("p.md", "---\nmodel: theirs\n---\nSay {{q}} {}", {}),
        ("p.txt", "Say {q} {{}}", {"syntax": "format"}),
        ("p.txt", "Say ${q} {}", {"syntax": "dollar"}),
        ("p.txt", "Say ok {}".encode("utf-16"), {"syntax": "none"}),
        ("p.yaml", {"bot": [{"text": "Say {{q}} {}"}]}, {"select": "bot.0.text"}),
        ("p.toml", '[bot]\ntext = "Say {{q}} {}"\nsince = 2027-01-02', {"select": "bot.text"}),
        ("p.txt", "\n\n Say {{q}} {}\n", {"trim": True}),
        ("p.json", {"text": "Say {{q}} {}"}, {"select": "text"}),
        ("p.py", 'raise SystemExit\nA = "Say"\nP = A + " {q} {{}}"', {"select": "P", "syntax": "format"}),
        ("p.py", 'class Bot:\n    P: str = dedent("""\n        Say {{q}} {}""").strip()', {"select": "Bot.P"}),
    ],
)
def test_a_prompt_is_read_where_production_keeps_it(project, sent, file, content, keys):
    project.write(f"app/{file}", content)
    assert sent({"file": f"../app/{file}", **keys}) == [("user", "Say ok {}")]


def test_select_may_lead_to_messages(project, sent):
    project.write("evals/p.py", 'P = [{"role": "system", "content": "Hi"}, {"role": "user", "content": "{{q}}"}]')
    assert sent({"file": "p.py", "select": "P"}) == [("system", "Hi"), ("user", "ok")]


@pytest.mark.parametrize("code", ['P = "a"\nP += "b"', 'P = "a"\nif x:\n    P = "b"', "x = 1\nP = load()"])
def test_a_constant_that_depends_on_running_the_code_is_refused(project, code):
    project.write("evals/p.py", code)
    project.suite(prompt={"file": "p.py", "select": "P"})
    assert "evals/p.py:2" in project.refusal()


def test_vars_reach_the_template_the_schema_and_cel(project):
    project.write("evals/labels.json", ["a", "b"])
    schema = {"type": "object", "properties": {"label": {"enum": "{{labels}}"}}}
    prompt = {"template": "{{labels}}", "vars": {"labels": {"file": "labels.json"}}, "output_schema": schema}
    project.suite(prompt=prompt, assertions=[{"kind": "expression", "expression": "output.label in labels"}])
    project.server.answer = lambda call: {"label": "b"}
    assert project.run().code == 0
    (call,) = project.server.calls
    assert call.last == '["a", "b"]'
    assert call["response_format"]["json_schema"]["schema"]["properties"]["label"]["enum"] == ["a", "b"]


TURNS = [("user", "I use {{Celsius}}."), ("assistant", "Understood."), ("user", "Which unit?")]
MESSAGES = [{"role": role, "content": content} for role, content in TURNS]


def test_a_template_becomes_the_system_turn_of_a_conversation(sent):
    assert sent({"template": "Be {{q}}."}, q="brief", messages=MESSAGES) == [("system", "Be brief."), *TURNS]


def test_a_prompt_with_roles_keeps_them(sent):
    prompt = {"messages": [{"role": "user", "content": "First"}]}
    assert sent(prompt, messages=MESSAGES) == [("user", "First"), *TURNS]


def test_no_turn_leaks_into_the_next_case(project):
    project.suite(cases=[{"q": "ok", "messages": [{"role": "user", "content": word}]} for word in ("kiwi", "plum")])
    project.run("--concurrency", 1)
    assert [call.text for call in project.server.calls] == ["ok\nkiwi", "ok\nplum"]


def image(kind):
    Image.effect_noise((400, 400), 50).save(out := io.BytesIO(), kind)
    return out.getvalue()


def test_documents_join_the_last_user_turn_and_stay_out_of_the_results(project, sent):
    binary = {"scan.pdf": image("PDF"), "photo.png": image("JPEG"), "shot.png": image("PNG")}
    for name, content in (binary | {"a.csv": "prix;café\n1;2".encode("utf-16"), "b.json": {"k": 1}}).items():
        project.write(f"evals/{name}", content)
    *earlier, (_, parts) = sent({"template": "Hi"}, messages=MESSAGES, documents=[*binary, "a.csv", "b.json"])
    assert earlier == [("system", "Hi"), *TURNS[:2]]
    stored = b"".join(file.read_bytes() for file in project.root.glob("*promptjury*/**/*") if file.is_file())
    for kind, content in zip(("application/pdf", "image/jpeg", "image/png"), binary.values(), strict=True):
        encoded = base64.b64encode(content)
        assert f"data:{kind};base64,{encoded.decode()}" in str(parts)
        assert encoded[-200:] not in stored
    assert "prix;café" in str(parts)
    assert '{"k": 1}' in str(parts)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.pdf", b"plain text", "not a PDF"),
        ("a.gif", image("GIF"), "cannot be attached"),
        ("a.json", b"{", "not valid JSON"),
        ("a.txt", b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_is_checked_by_its_content(project, name, content, said):
    project.write(f"evals/{name}", content)
    project.suite(cases=[{"q": "ok", "documents": [name]}])
    assert said in project.refusal()


def test_a_schema_may_be_named_as_other_files_are(project):
    project.write("evals/schema.json", {"type": "object"})
    project.suite(prompt={"template": "[1]", "output_schema": {"file": "schema.json"}}, assertions=[{"kind": "schema"}])
    assert project.run().statuses == ["failed"]


def test_a_developer_turn_is_a_system_turn(sent):
    assert sent(None, messages=[{"role": "developer", "content": "Hi"}, *MESSAGES]) == [
        ("system", "Hi"),
        *TURNS,
    ]
