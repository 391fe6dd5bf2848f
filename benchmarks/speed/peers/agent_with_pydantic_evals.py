"""agent_with_pydantic_evals.py URL IN_FLIGHT: the agent workload, on Pydantic AI's own tool loop."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains, Evaluator, EvaluatorContext
from pydantic_evals.reporting import EvaluationReportAdapter

url, in_flight = sys.argv[1], int(sys.argv[2])
model = OpenAIChatModel("candidate", provider=OpenAIProvider(base_url=url, api_key="none"))
agent = Agent(model, instructions=Path("evals/system.txt").read_text())


@agent.tool_plain
async def get_order(id: str) -> dict[str, str]:
    return {"id": id, "status": "late"}


@dataclass
class RightTopic(Evaluator[str, str]):
    def evaluate(self, ctx: EvaluatorContext[str, str]) -> bool:
        return json.loads(ctx.output)["topic"] == ctx.expected_output


async def answer(question: str) -> str:
    return (await agent.run(question)).output


rows = map(json.loads, Path("evals/cases.jsonl").read_text().splitlines())
cases = [Case(name=row["id"], inputs=row["question"], expected_output=row["topic"]) for row in rows]
dataset = Dataset(name="tickets", cases=cases, evaluators=[Contains(value="reply"), RightTopic()])
report = dataset.evaluate_sync(answer, max_concurrency=in_flight, progress=False)
Path("report.json").write_bytes(EvaluationReportAdapter.dump_json(report))

passed = sum([result.value for result in case.assertions.values()] == [True, True] for case in report.cases)
Path("counts.json").write_text(json.dumps({"passed": passed, "errored": len(report.failures)}))
