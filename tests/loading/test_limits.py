"""Past a limit the refusal is clear, and comes within a cap on memory and processor time."""

import io
import resource
import zipfile

import openpyxl
import pytest

MIB = 1024 * 1024
SUITE = 'prompt: {template: "{{q}}"}\nassertions: [{type: contains, value: ok}]\n'


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1024 * MIB, 1024 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def assert_refused(project, said):
    outcome = project.process("run", preexec_fn=capped)
    assert (outcome.code, project.server.calls) == (2, []), outcome.err[-2000:]
    assert said in outcome.err
    assert len(outcome.err) < 10_000


@pytest.mark.parametrize(
    ("name", "keys", "said"),
    [
        ("s.eval.yaml", {}, "64 MiB"),
        ("rows.csv", {"dataset": "rows.csv"}, "256 MiB"),
        ("scan.pdf", {"cases": [{"q": "ok", "documents": ["scan.pdf"]}]}, "20 MiB"),
    ],
)
def test_a_file_that_is_too_large(project, name, keys, said):
    project.suite(**keys)
    with (project.root / "evals" / name).open("wb") as file:
        file.truncate(4096 * MIB)
    assert_refused(project, said)


def zip_bomb():
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 50 * MIB)
    return out.getvalue()


def far_off_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD1048576"] = "q", "ok", "stray"
    book.save(out := io.BytesIO())
    return out.getvalue()


DATASETS = {
    "cell.csv": (lambda: "q\n" + "x" * 9 * MIB, "8 MiB"),
    "cell.jsonl": (lambda: '{"q": "' + "x" * 9 * MIB + '"}', "8 MiB"),
    "wide.csv": (lambda: "q,want\nok,ok\n" * 20 + "ok" + ",x" * 20_000, "16,384 columns"),
    "deep.jsonl": (lambda: '{"q": ' + "[" * 100_000 + "]" * 100_000 + "}", "100 levels"),
    "deep.json": (lambda: "[" * 100_000 + "]" * 100_000, "100 levels"),
    "deep.yaml": (lambda: "- " * 100_000, "100 levels"),
    "ragged.csv": (lambda: "q,want\nok,ok\n" + "a,b,c\n" * 1_000_000, "10,000 errors"),
    "bomb.xlsx": (zip_bomb, "200 times"),
    "far.xlsx": (far_off_cell, "far.xlsx:1048576"),
}


@pytest.mark.parametrize("name", DATASETS)
def test_a_dataset_past_a_limit(project, name):
    content, said = DATASETS[name]
    project.write(f"evals/{name}", data if isinstance(data := content(), bytes) else data.encode())
    project.suite(dataset=name)
    assert_refused(project, said)


def test_aliases_that_multiply(project):
    levels = "".join(f"  a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(12))
    project.write("evals/s.eval.yaml", f"{SUITE}cases:\n- q: &a0 ok\n{levels}")
    assert_refused(project, "aliases expand")


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{{q * 10000000000}}", "16 MiB"),
        ("{{9 ** (9 ** 9)}}", "16 MiB"),
        ("{{q | center(10000000000)}}", "16 MiB"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "the template"),
        ("{% set n = namespace(s=q) %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}", "16 MiB"),
        ("{% macro f() %}{{f()}}{% endmacro %}{{f()}}", "the template"),
        ("{{q}}" * 10_001, "10,000 tags"),
    ],
    ids=lambda value: value[:30],
)
def test_a_template_that_explodes(project, template, said):
    project.suite(template=template, cases=[{"q": "ok", "n": n} for n in range(100)])
    assert_refused(project, said)


def test_an_input_that_explodes(project):
    prompt = {"template": "{{q}}", "inputs": {"q": "xs.exists(a, xs.exists(b, xs.exists(c, a + b + c < 0)))"}}
    project.suite(prompt=prompt | {"vars": {"xs": list(range(999))}}, cases=[{"n": n} for n in range(1000)])
    assert_refused(project, "250 ms")
