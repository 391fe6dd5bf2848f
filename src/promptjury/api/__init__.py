"""The Python API. The command line, the action and the pytest helpers are thin layers over it."""

from promptjury.api.inline import evaluate, evaluate_async, get_metric, metric_types
from promptjury.api.loading import validate
from promptjury.api.publishing import render, report_folder, write_reports
from promptjury.api.running import LoadedSuite, estimate, load_suite, render_requests, retry, run, run_async, start
from promptjury.api.stored import compare, load_report, merge, watch
from promptjury.common.problems import Diagnostic, Problem
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.fields import JudgeModel, Verbatim
from promptjury.grading.judges import Verdict
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric
from promptjury.model.grades import AssertionResult
from promptjury.model.messages import Message, Reply, Request, ToolCall
from promptjury.model.results import CaseResult
from promptjury.model.run import Report, Run
from promptjury.reports.registry import reporter
from promptjury.runner.interrupts import Interrupted
from promptjury.runner.options import RunOptions

__all__ = [
    "AssertionResult",
    "BadAnswer",
    "CaseResult",
    "Context",
    "Diagnostic",
    "Grade",
    "GradingError",
    "Interrupted",
    "JudgeModel",
    "LoadedSuite",
    "Message",
    "Metric",
    "Problem",
    "Reply",
    "Report",
    "Request",
    "Run",
    "RunOptions",
    "ToolCall",
    "Unavailable",
    "Verbatim",
    "Verdict",
    "compare",
    "estimate",
    "evaluate",
    "evaluate_async",
    "get_metric",
    "load_report",
    "load_suite",
    "merge",
    "metric",
    "metric_types",
    "render",
    "render_requests",
    "report_folder",
    "reporter",
    "retry",
    "run",
    "run_async",
    "start",
    "validate",
    "watch",
    "write_reports",
]
