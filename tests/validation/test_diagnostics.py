"""The wording of what `validate` prints. Each suite has one mistake, and gets one message."""

import pytest
import yaml

SOUND = {
    "prompt": {"template": "{{q}}"},
    "cases": [{"id": "a", "q": "ok"}],
    "assertions": [{"type": "contains", "label": "fine", "value": "ok"}],
    "verdict": {"passing_threshold": 1},
}
TOOL = {"name": "find", "parameters": {"type": "object", "properties": {"order": {"type": "string"}}}}
SCRIPT = {"conversation": {"turns": "case.turns"}}


def prompt(**keys):
    return {"prompt": {"template": "{{q}}", **keys}}


def case(**fields):
    return {"cases": [{"id": "a", "q": "ok", **fields}]}


def check(**keys):
    return {"assertions": [keys]}


MISTAKES = {
    "unknown key": {"descripton": "A suite"},
    "misplaced key": {"max_steps": 3},
    "todo": {"todo": ["Port the `bleu` assertion."]},
    "files as a list": {"prompt": {"file": ["a.txt", "b.txt"]}},
    "turns as the prompt": {"prompt": [{"role": "user", "content": "Hi"}]},
    "turn with no role": {"prompt": {"messages": ["Hi"]}},
    "turns that are text": {"prompt": {"messages": "{{q}}"}},
    "prompt with no label": {"prompt": [{"label": "a", "template": "{{q}}"}, {"template": "{{q}}!"}]},
    "label twice": {"prompt": [{"label": "a", "template": "{{q}}"}, {"label": "a", "template": "{{q}}!"}]},
    "model twice": prompt(model=["local/m", {"model": "local/m", "parameters": {"seed": 1}}]),
    "missing include": {"prompt": {"template": "{% include 'gone.j2' %}"}},
    "schema reads a case": prompt(output_schema={"type": "object", "properties": {"a": {"enum": "{{q}}"}}}),
    "command as one text": {"prompt": {"command": "node build.mjs"}},
    "function with no module": {"prompt": {"function": "build"}},
    "command that is not there": {"prompt": {"command": ["./build-prompt"]}},
    "tool in no module": prompt(tools=[TOOL | {"function": "shop.tols:find"}]),
    "too many steps": prompt(max_steps=101),
    "tool twice": prompt(tools=[TOOL, TOOL]),
    "tool with two answers": prompt(tools=[TOOL | {"returns": 1, "function": "a:b"}]),
    "tool returns an unknown field": prompt(tools=[TOOL | {"returns": "{{status}}"}]),
    "tool returns a bare argument": prompt(tools=[TOOL | {"returns": "{{order}}"}]),
    "tool returns an unknown argument": prompt(tools=[TOOL | {"returns": "{{arguments.ordr}}"}]),
    "tools in no case": prompt(tools="{{functions}}"),
    "tools in only some cases": prompt(tools="{{fs}}") | {"cases": [{"q": "ok", "fs": []}, {"q": "ok"}]},
    "assertion with no script": check(type="command", command=["sh", "check.sh"]),
    "conversation with no user": {"conversation": {"turns": None}},
    "turns in no case": SCRIPT,
    "turns that are not a list": SCRIPT | case(turns="Hi"),
    "turn that is not text": SCRIPT | case(turns=["Hi", {"a": 1}]),
    "no turn": SCRIPT | case(turns=[]),
    "turn past the end": SCRIPT | case(turns=["Hi"]) | check(type="contains", value="ok", turn=2),
    "goal in no case": {"conversation": {"user": {"goal": "{{goal}}"}}},
    "user with no key": {"conversation": {"user": {"goal": "Ask.", "model": "openai/m"}}},
    "output beside a prompt": {"output": "case.q"},
    "output in no case": {"prompt": None, "output": "case.answer"},
    "transform with bad syntax": {"transform": "json(output"},
    "transform reads a judge": {"transform": "judge.a"},
    "calibration of nothing": {"calibration": {"assertion": "fin", "label": "case.id == 'a'"}},
    "embeddings with no key": check(type="similar", value="ok", model="openai/m", threshold=80),
    "score that is not a number": check(type="score", expression="output", threshold=50),
    "no assertion that counts": check(type="is_json", weight=0),
    "use of an unknown label": check(use="shared.yaml", label="polit"),
    "use of itself": check(use="s.eval.yaml"),
    "glob with no match": {"dataset": "cases/*.csv"},
    "datasets under one file": {"dataset": {"file": ["a.csv", "b.csv"]}},
    "rows under another key": {"dataset": "task.json"},
    "select of nothing": {"dataset": {"file": "task.json", "select": "exampls"}},
    "too few columns": {"dataset": {"file": "rows.csv", "columns": ["q"]}},
    "files of no field": {"files": ["src/a.ts"]},
    "skipped case": case(skip=True),
    "variables under vars": {"cases": [{"vars": {"q": "ok"}}]},
    "bad message": case(messages=[{"role": "user", "text": "Hi"}]),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_one_mistake_gets_one_message_and_stops_the_run(project, snapshot, name):
    project.write("evals/shared.yaml", [{"type": "contains", "label": "polite", "value": "please"}])
    project.write("evals/task.json", {"examples": [{"q": "ok"}]})
    project.write("evals/rows.csv", '"ok",1')
    suite = {key: value for key, value in (SOUND | MISTAKES[name]).items() if value is not None}
    project.write("evals/s.eval.yaml", yaml.safe_dump(suite, sort_keys=False, default_flow_style=None, width=200))
    assert len(project.validate()) == 1, project.cli("validate").out
    assert project.cli("validate").out == snapshot
    project.refusal()
