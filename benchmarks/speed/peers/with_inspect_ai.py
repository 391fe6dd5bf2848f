"""with_inspect_ai.py URL IN_FLIGHT [agent]: the workload as Inspect's documentation would have it written."""

import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.model import get_model
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState, generate, system_message, use_tools
from inspect_ai.tool import Tool, tool

url, in_flight = sys.argv[1], int(sys.argv[2])


@scorer(metrics=[accuracy()])
def both_checks() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        output = state.output.completion
        return Score(value=CORRECT if "reply" in output and json.loads(output)["topic"] == target.text else INCORRECT)

    return score


@tool
def get_order() -> Tool:
    async def execute(id: str) -> str:
        """Look an order up.

        Args:
            id: The order's number.
        """
        return json.dumps({"id": id, "status": "late"})

    return execute


tools = [use_tools(get_order())] if sys.argv[3:] == ["agent"] else []
task = Task(
    dataset=json_dataset("evals/cases.jsonl", FieldSpec(input="question", target="topic")),
    solver=[system_message(Path("evals/system.txt").read_text()), *tools, generate()],
    scorer=both_checks(),
)
model = get_model("openai-api/local/candidate", base_url=url, api_key="none")
[log] = eval(task, model=model, max_connections=in_flight, fail_on_error=False, display="none")

results = log.results
passed = round(results.scores[0].metrics["accuracy"].value * results.completed_samples)
errored = results.total_samples - results.completed_samples
Path("counts.json").write_text(json.dumps({"passed": passed, "errored": errored}))
