import csv
import io
import json
import unicodedata

import openpyxl
import pytest
import yaml
from support.project import shared
from support.versions import shape

ROWS = [
    {"question": "Où est le café, s’il vous plaît?", "want": "café"},
    {"question": 'Say "25 €"; twice', "want": "€"},
    {"question": "Line one\nline two", "want": "three"},
]


def table(rows=ROWS, header=("question", "want"), **dialect):
    csv.writer(out := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows([header, *map(dict.values, rows)])
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def use(project, name, content, check=None, **keys):
    project.write(f"evals/{name}", content.encode() if isinstance(content, str) else content)
    assertion = {"kind": "expression", "expression": check} if check else {"type": "contains", "value": "{{want}}"}
    project.suite(template="{{question}}", dataset={"file": name, **keys}, assertions=[assertion])


def graded(outcome):
    return [(case["id"], case["status"], case["attempts"][0]["output"]) for case in outcome.run["results"]]


SAVED = {
    "rows.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "rows.json": json.dumps(ROWS, indent=2).encode("utf-8-sig"),
    "wrapped.json": json.dumps({"cases": ROWS}),
    "rows.yaml": yaml.safe_dump(ROWS).replace("\n", "\r\n"),
    "rows.tsv": table(delimiter="\t"),
    "bom.csv": table().encode("utf-8-sig"),
    "excel.csv": table(delimiter=";", lineterminator="\r\n").encode("cp1252"),
    "unicode-text.csv": table(delimiter="\t").encode("utf-16"),
    "declared.csv": "sep=;\n" + table(delimiter=";"),
    "old-mac.csv": table(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "blank-rows.csv": "\n" + table().replace("café\n", "café\n,\n\n") + ",\n,\n",
    "titled.csv": "Support questions,\n\n" + table(),
    "HEADER.CSV": table(header=(" Question", "WANT ")),
    "spare-columns.csv": table([row | {"spare": ""} for row in ROWS], ("question", "want", "")),
    "rows.xlsx": workbook(
        Notes=[["Read me"]], Cases=[["Title"], [], ["Question", "Want"], *[[*r.values()] for r in ROWS]]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_gives_one_result_however_it_was_saved(project, name):
    use(project, "clean.csv", table())
    clean = graded(project.run())
    assert [each[1:] for each in clean] == list(
        zip(["passed", "passed", "failed"], [r["question"] for r in ROWS], strict=True)
    )
    use(project, name, SAVED[name])
    assert graded(project.run()) == clean


def test_an_id_follows_the_content_not_its_order_or_accents(project):
    use(project, "a.csv", table())
    first = list(project.run().cases)
    use(project, "b.csv", unicodedata.normalize("NFD", table(ROWS[::-1])))
    assert list(project.run().cases) == first[::-1]


def test_long_cells_and_any_unicode_arrive_whole(project):
    text = "雪 \u2028 👩‍👩‍👧 שלום \x85 " * 20_000 + "end"
    use(project, "rows.csv", table([{"question": text, "want": "end"}]))
    assert project.run().code == 0
    assert project.server.calls[0].last == text


def test_quotes_inside_an_unquoted_cell_are_kept(project):
    use(project, "rows.csv", 'question,want\n{"k":1},"k"')
    assert project.run().code == 0
    assert project.server.calls[0].last == '{"k":1}'


@pytest.mark.parametrize(
    ("name", "content", "place", "said"),
    [
        ("rows.csv", "question,want\nhi,a,b", "rows.csv:2", "3 cells, but the header has 2"),
        ("rows.csv", 'question,want\n"a\nb",a\nhi\nhi,h', "rows.csv:4", "1 cell"),
        ("rows.csv", 'question,want\nhi,h\n"open,a\nhi,h', "rows.csv:3", "quotes"),
        ("rows.csv", "question,want,Want\nhi,a,b", "rows.csv:1", "two columns"),
        ("rows.csv", "question,want\nhi,h\nhello,", "rows.csv:3", "empty"),
        ("rows.csv", "question,want\nhi,h\nTotal,1", "rows.csv:3", "a total"),
        ("rows.csv", "Which planet is red?,Mars\nAnd blue?,Earth", "rows.csv:1", "no header"),
        ("rows.csv", "question,want\n", "s.eval.yaml", "holds no case"),
        ("rows.csv", "question,want\nКакая планета красная и далёкая,Марс".encode("cp1251"), "s.eval.yaml", "UTF-8"),
        ("rows.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:0", "s.eval.yaml", "git lfs pull"),
        ("rows.jsonl", '{"question": "a", "want": "a"}\n{"question": "b",}', "rows.jsonl:2", "not valid JSON"),
        ("rows.jsonl", '{"question": "a", "want": "a", "want": "b"}', "rows.jsonl:1", "given twice"),
        ("rows.json", '[\n{"question": "a", "want": NaN}]', "rows.json:2", "NaN"),
        ("rows.yaml", "- {question: a, want: a}\n- just text", "rows.yaml:2", "mapping"),
        ("rows.xlsx", workbook(A=[["question", "want"], ["a", "#REF!"]]), "rows.xlsx:2", "holds #REF!"),
        ("rows.xlsx", workbook(A=[["question", "want"], ["=1+1", "a"]]), "rows.xlsx:2", "holds =1+1"),
        ("rows.xlsx", b"PK\x03\x04 broken", "s.eval.yaml", "not a workbook"),
        ("rows.xlsx", workbook(A=[["question"], ["a"]], B=[["question"], ["b"]]), "s.eval.yaml", "dataset.sheet"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_or_ambiguous_file_is_refused_with_its_cause(project, name, content, place, said):
    use(project, name, content)
    refusal = project.refusal()
    assert f"evals/{place}:" in refusal
    assert said in refusal


def test_cells_are_strings_unless_the_schema_types_them(project):
    content = 'question,n,ok,tags\nhi,007,TRUE,"[""a""]"\n'
    use(project, "rows.csv", content, "case.n == '007' && case.ok == 'TRUE'")
    assert project.run().code == 0
    schema = shape(n="integer", ok="boolean", tags="array")
    use(project, "rows.csv", content.replace("007", "7"), "case.n == 7 && case.ok && 'a' in case.tags", schema=schema)
    assert project.run().code == 0


@pytest.mark.parametrize("number", ["1.500", "1,5"])
def test_a_number_that_could_be_read_two_ways_is_refused(project, number):
    use(project, "rows.csv", f"question;n\nhi;{number}\n", "case.n > 0", schema=shape(n="number"))
    assert "rows.csv:2" in project.refusal()


def test_a_list_is_one_value_of_one_case(project):
    use(project, "rows.yaml", "- {question: [red, blue], want: red}")
    assert [each[1:] for each in graded(project.run())] == [("passed", '["red", "blue"]')]


def test_a_row_may_bring_its_assertion_and_notes(project):
    project.write(
        "evals/rows.csv", "input,expected,assertion,notes\nMars,Mars,exact_match,smoke\nMars,M,not_contains,\n"
    )
    project.suite(template="{{input}}", dataset="rows.csv", assertions=None)
    outcome = project.run()
    assert outcome.statuses == ["passed", "failed"]
    assert outcome.run["results"][0]["metadata"] == {"notes": "smoke"}


def test_where_and_metadata_choose_and_label_rows_which_come_before_inline_cases(project):
    project.write("evals/rows.csv", "id,q,tier\na,ok,gold\nb,ok,free\n")
    dataset = {"file": "rows.csv", "where": "tier == 'gold'", "metadata": ["tier"]}
    project.suite(dataset=dataset, cases=[{"id": "inline", "q": "ok"}])
    cases = project.run().cases
    assert list(cases) == ["a", "inline"]
    assert cases["a"]["metadata"] == {"tier": "gold"}


def test_a_sample_takes_each_group_and_ignores_the_order_of_rows(project):
    header, *rows = csv.reader(shared("data/banking77/test.csv").open(encoding="utf-8", newline=""))

    def sampled(rows, **sample):
        csv.writer(out := io.StringIO()).writerows([header, *rows])
        project.write("evals/rows.csv", out.getvalue().encode())
        dataset = {"file": "rows.csv", "sample": {"n": 1, "per": "category", **sample}}
        project.suite(template="{{category}}: {{text}}", dataset=dataset)
        return {output for *_, output in graded(project.run())}

    first = sampled(rows)
    assert len(first) == len({output.partition(":")[0] for output in first}) == 77
    assert sampled(rows[::-1]) == first != sampled(rows, seed=1)


@pytest.mark.parametrize("row", ["Question,input", "id,notes"])
def test_a_row_of_words_that_could_name_columns_is_a_case(project, row):
    use(project, "rows.csv", f"question,key\none,a\n{row}\ntwo,b\n", "output != ''")
    assert [output for *_, output in graded(project.run())] == ["one", row.partition(",")[0], "two"]


def test_a_workbooks_numbers_read_as_they_are_shown(project):
    book = openpyxl.Workbook()
    book.active.append(["question", "unread"])
    for value, shown in ((19.9, "0.00"), (0.15, "0%"), (501, "00000"), (0.1 + 0.2, "General")):
        book.active.append([value, "#N/A"])
        book.active.cell(book.active.max_row, 1).number_format = shown
    book.save(out := io.BytesIO())
    use(project, "rows.xlsx", out.getvalue(), "output != ''")
    assert [output for *_, output in graded(project.run())] == ["19.90", "15%", "00501", "0.3"]
