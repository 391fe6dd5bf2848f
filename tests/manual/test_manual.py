import json
import re
import runpy

import pytest
from support.docs import follow
from support.project import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
TOPICS = ("manifest", "datasets", "assertions", "versions", "gate", "runs", "reports", "python", "agents")


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in TOPICS)])
def test_the_examples_run(project, page):
    assert "passed" in follow(page, project)


def test_getting_started_goes_to_red_and_back(project):
    def triage(call):
        offered, _, message = call.last.partition("Message:")
        team = "billing" if "charged" in message else "shipping" if "parcel" in message else "account"
        return team if team in offered else "billing"

    (project.root / "promptjury.yaml").unlink()
    assert "REGRESSED  locked-out" in follow("docs/getting-started.md", project, triage)


def test_the_generated_references_are_fresh():
    for path, text in runpy.run_path(str(REPOSITORY / "docs/generate.py"))["PAGES"].items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


def test_the_manifest_reference_names_every_key(project):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name in ("suite", "config"):
        # A process of its own, because other tests add plugins to this one.
        schema = json.loads(project.process("schema", name).out)
        keys = {key for each in (schema, *schema["$defs"].values()) for key in each["properties"] if key.islower()}
        assert {key for key in keys if not re.search(rf"[`. {{]{key}[`:]", manual)} <= {
            "$schema",
            "strict",
            "input_schema",
        }


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
