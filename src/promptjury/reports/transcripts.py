"""What an attempt did, as text with a line for each step."""

from collections.abc import Iterator, Sequence

from promptjury.common.values import MISSING, as_text, clip, count, same
from promptjury.model.attempt import Attempt
from promptjury.model.grades import CallPair
from promptjury.model.messages import Message, ToolCall
from promptjury.reports.columns import aligned

_STEPS_SHOWN = 12
_STEP_LENGTH = 200


def call_text(call: ToolCall) -> str:
    """An expected call may name no arguments."""
    arguments = "…" if call.arguments is None else as_text(call.arguments)
    return f"{call.name}({arguments})"


def steps(attempt: Attempt) -> list[str]:
    """Every message and tool call in full. One request with one reply has no speakers to name."""
    if attempt.messages:
        return list(_message_steps(attempt.messages))
    lines = []
    for call in attempt.tool_calls:
        lines.append(f"calls {call_text(call)}")
        if call.result is not None:
            lines.append(f"{call.name} returns {as_text(call.result)}")
    if attempt.output:
        lines.append(attempt.output)
    return lines


def _message_steps(messages: tuple[Message, ...]) -> Iterator[str]:
    tools: dict[str | None, str] = {}  # filled as it goes, because many servers use the same ids at every step
    for message in messages:
        if message.role == "tool":
            tool = tools.get(message.tool_call_id, "the tool")
            yield f"{tool} {'fails with' if message.is_error else 'returns'} {message.content}"
        elif message.content:
            yield f"{message.role}: {message.content}"
        for call in message.tool_calls:
            if call.id:
                tools[call.id] = call.name
            yield f"{message.role} calls {call_text(call)}"


def brief(own: Sequence[str], other_side: Sequence[str] = ()) -> str:
    """A lone reply as it is, or else a few short steps. Beside another side, they start where the two differ."""
    if len(own) < 2:
        return "".join(own)
    lines = []
    skipped = _shared_steps(own, other_side) - 2  # a call and its result stay, to set the scene
    if skipped > 1:
        lines.append(f"[{count(skipped, 'step')} that both sides share]")
        own = own[skipped:]
    if len(own) > _STEPS_SHOWN:
        left_out = len(own) - _STEPS_SHOWN + 1
        own = [*own[: _STEPS_SHOWN - 2], f"[{count(left_out, 'more step')}]", own[-1]]
    lines += [one_line(step, _STEP_LENGTH) for step in own]
    return "\n".join(lines)


def _shared_steps(own: Sequence[str], other: Sequence[str]) -> int:
    shared = 0
    for own_step, other_step in zip(own, other, strict=False):
        if own_step != other_step:
            break
        shared += 1
    return shared


def one_line(text: str, length: int) -> str:
    return clip(" ".join(text[: 10 * length].split()), length)


def lined_up(pairs: Sequence[CallPair], length: int) -> list[str]:
    """A trajectory's expected calls beside the actual ones, each cut to `length`."""
    rows = [("", "expected", "actual")]
    for pair in pairs:
        mark = " " if pair.allowed else "!"
        expected = one_line(_beside(pair.expected, pair.actual), length)
        actual = one_line(_beside(pair.actual, pair.expected), length)
        rows.append((f"{mark} {pair.status.replace('_', ' ')}", expected, actual))
    return aligned(rows)


def _beside(call: ToolCall | None, other: ToolCall | None) -> str:
    """Where two calls differ, the arguments that they share are left out, so that the difference stays in view."""
    if call is None:
        return "-"
    if other is None or not (isinstance(call.arguments, dict) and isinstance(other.arguments, dict)):
        return call_text(call)
    own = {name: value for name, value in call.arguments.items() if not same(value, other.arguments.get(name, MISSING))}
    if same(call.arguments, other.arguments) or len(own) == len(call.arguments):
        return call_text(call)
    return f"{call.name}(… {as_text(own)})"
