"""Two reports of a shop's prompts: a red one, and one with every kind of view."""

from support.agents import calls, script

POLICY = (
    "You route messages for an online shop. Read the whole message before you decide, and think about what the "
    "customer needs next. Messages about money, invoices and charges go to billing. Messages about parcels, couriers "
    "and customs go to shipping. Messages about passwords and profiles go to account. {rule} Answer with the name of "
    "the team and nothing else, in lower case, because a program reads your answer."
)
OLD_RULE = "If a message names several needs, pick the first."
NEW_RULE = "If a message mentions any payment, pick billing."
MESSAGES = {
    "Do you ship to Norway, and what does it cost?": "shipping",
    "I paid for two lamps but only one came": "shipping",
    "Customs wants a fee before they release my parcel": "shipping",
    "Where is my parcel?": "shipping",
    "The courier left it in the rain": "shipping",
    "I was charged twice for order 41": "billing",
    "Can I get an invoice in my company's name?": "billing",
    "My parcel came back, so where is my refund?": "billing",
    "The discount code took nothing off": "billing",
    "I cannot sign in any more": "account",
    "Please delete my profile": "account",
    "Stop sending me newsletters": "account",
}
QUESTIONS = list(MESSAGES)
ROUTING = {
    "prompt": {"messages": [{"role": "system", "file": "policy.md"}, {"role": "user", "content": "{{message}}"}]},
    "cases": [
        {"message": message, "team": team, "metadata": {"channel": ["email", "chat"][number % 2]}}
        for number, (message, team) in enumerate(MESSAGES.items())
    ],
    "assertions": [{"type": "exact_match", "label": "right team", "value": "{{team}}"}],
    "classification": {"expected": "case.team", "predicted": "output"},
    "verdict": {"passing_threshold": 0.5},
}
ORDER = {"type": "object", "properties": {"order": {"type": "string"}}}
AGENT = {
    "prompt": {
        "messages": [{"role": "system", "file": "agent.md"}, {"role": "user", "content": "{{request}}"}],
        "model": "local/agent",
        "tools": [
            {"name": "get_order", "parameters": ORDER, "returns": {"status": "lost", "total": 240}},
            {"name": "get_policy", "parameters": {"type": "object"}, "returns": "Refunds over 100 need approval."},
            {"name": "ask_approval", "parameters": ORDER, "returns": {"ticket": "T-88"}},
            {"name": "refund", "parameters": ORDER, "returns": {"refunded": 240}},
        ],
    },
    "cases": [{"id": "large-refund", "request": "Order 41 never came. I want my money back."}],
    "assertions": [{"type": "trajectory", "expected": ["get_order", "ask_approval"], "match": "in_order"}],
    "verdict": {"passing_threshold": 0},
}
JUDGE = {
    "output": "case.reply",
    "cases": [
        {"id": f"reply-{number}", "reply": f"Reply {number}, worth {score}", "human": human}
        for number, (score, human) in enumerate(
            [(score, "good") for score in (95, 92, 90, 88, 85, 84, 82, 80, 78, 55)]
            + [(score, "bad") for score in (76, 74, 72, 60, 50, 45, 40, 30, 20, 10)]
        )
    ],
    "assertions": [{"type": "rubric_judge", "label": "helpful", "rubric": "The reply helps.", "threshold": 70}],
    "calibration": {"assertion": "helpful", "label": 'case.human == "good"', "minimum": 0.6},
}
REPLIES = {
    "prompt": [
        {"label": "plain", "template": "Reply to: {{message}}", "model": "local/writer"},
        {"label": "warm", "template": "Reply warmly to: {{message}}", "model": "local/writer"},
    ],
    "cases": [{"message": message} for message in QUESTIONS],
    "assertions": [{"type": "rubric_judge", "label": "kind", "rubric": "The reply is kind.", "threshold": 60}],
    "verdict": {"passing_threshold": 0.5},
}
SUMMARIES = {
    "prompt": {"file": "summary.md", "model": "local/summariser"},
    "cases": [{"message": message} for message in QUESTIONS[:6]],
    "assertions": [{"type": "contains", "value": "customer"}],
    "verdict": {"passing_threshold": 1, "regression": {"prefer": {"rubric": "Which summary is more useful?"}}},
}
# A key to press, and what it brings up in the showcase.
TOUR = [
    ("1", ".verdict"),
    ("2", ".causes"),
    ("j", ".fork"),
    ("a", ".builder"),
    ("Escape", ".case"),
    ("3", ".changed-cases"),
    ("4", ".agreement"),
    ("5", ".column"),
    ("6", ".shift"),
    ("7", ".delta"),
    ("8", ".preview"),
    ("?", ".keys"),
]


def _write_policy(project, rule):
    project.write("evals/policy.md", POLICY.format(rule=rule))


def run_red(project):
    """Three runs with six regressions. The worst run is the last one."""
    broken = {"large": [], "medium": QUESTIONS[:2], "small": [*QUESTIONS[:3], QUESTIONS[9]]}

    def answer(call):
        is_broken = NEW_RULE in call.text and call.last in broken[call["model"]]
        return "billing" if is_broken else MESSAGES[call.last]

    project.server.answer = answer
    project.configure(local={"pricing": {"input": 1, "output": 5}})
    prompt = ROUTING["prompt"] | {"model": [f"local/{model}" for model in broken]}
    project.write("evals/routing.eval.yaml", ROUTING | {"prompt": prompt})
    _write_policy(project, OLD_RULE)
    project.commit()
    _write_policy(project, NEW_RULE)
    return project.run("--baseline", "main")


def _route(call):
    """The new rule breaks one case and fixes two. Newsletters always go wrong."""
    wrong = {QUESTIONS[1]: "billing"} if NEW_RULE in call.text else {QUESTIONS[7]: "shipping", QUESTIONS[8]: "account"}
    return (wrong | {QUESTIONS[11]: "billing"}).get(call.last, MESSAGES[call.last])


def _act(call):
    look_up = [calls(("get_order", {"order": "41"})), calls(("get_policy", {}))]
    if "at once" in call.text:
        return script(*look_up, calls(("refund", {"order": "41"})), "I have refunded 240 to your card.")(call)
    return script(*look_up, calls(("ask_approval", {"order": "41"})), "I have asked a colleague to approve it.")(call)


def _write_reply(call):
    number = QUESTIONS.index(call.last.partition(": ")[2])
    if "warmly" in call.last:
        return f"Thank you for telling us. We are on it, worth {80 + number}"
    return f"Noted, worth {52 + 3 * number}"


def _summarise(call):
    """Asked for the next step, it gives one for four messages, a wrong one for the fifth, and none for the sixth."""
    instruction, _, message = call.last.partition(": ")
    steps = [*["Next, check the order."] * 4, "Next, close the ticket.", "That is all."]
    step = steps[QUESTIONS.index(message)] if "next step" in instruction else ""
    return f"The customer says: {message}. {step}".strip()


def _prefer(call):
    """Where neither output has a next step, it chooses the first."""
    _, _, second = call.last.partition("output_B")
    if "check the order" in call.last:
        return {"reasoning": "It says what to do next.", "winner": "B" if "check the order" in second else "A"}
    if "close the ticket" in call.last:
        return {"reasoning": "Closing the ticket would be wrong.", "winner": "A" if "close" in second else "B"}
    return {"reasoning": "They say the same.", "winner": "A"}


def _judge(call):
    if "worth" in call.text:
        score = int(call.text.rpartition("worth ")[2][:2])
        return {
            "reasoning": "It names the next step." if score > 70 else "It leaves the customer waiting.",
            "score": score,
        }
    return _prefer(call)


def run_showcase(project):
    models = {"m": _route, "agent": _act, "writer": _write_reply, "summariser": _summarise, "judge": _judge}
    project.server.answer = lambda call: models[call["model"]](call)
    project.configure(local={"pricing": {"input": 1, "output": 5}})
    newsletters = {"id": "newsletters", **ROUTING["cases"][-1]}
    routing = ROUTING | {
        "cases": [*ROUTING["cases"][:-1], newsletters],
        "assertions": [
            *ROUTING["assertions"],
            {"type": "similar", "value": "{{team}}", "method": "levenshtein", "threshold": 10},
        ],
        "verdict": {"passing_threshold": 0.5, "regression": {"slices": ["channel"]}},
        "known_failures": [{"id": "newsletters", "reason": "No team owns newsletters yet", "until": "2999-03-01"}],
    }
    suites = {"agent": AGENT, "judge": JUDGE, "replies": REPLIES, "routing": routing, "summaries": SUMMARIES}
    for name, suite in suites.items():
        project.write(f"evals/{name}.eval.yaml", suite)
    project.write("evals/agent.md", "Help the customer. Follow the refund policy.")
    project.write("evals/summary.md", "Summarise this: {{message}}")
    _write_policy(project, OLD_RULE)
    project.commit()
    project.run("evals/routing.eval.yaml")
    project.write("evals/agent.md", "Help the customer. Settle refunds at once.")
    project.write("evals/summary.md", "Summarise this, and give the next step: {{message}}")
    _write_policy(project, NEW_RULE)
    return project.run("--baseline", "main")
