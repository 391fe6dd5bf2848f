// How well an assertion agrees with people's labels.
import { barList } from "report/charts/bars.js";
import { caseLink, casesLink } from "report/state.js";
import { h } from "report/ui/dom.js";
import { clip, count, number } from "report/ui/format.js";
import { dataTable } from "report/ui/tables.js";
import { badge, card, plainBadge, tiles, withCode } from "report/ui/widgets.js";
import { chooseRun, frame, notices } from "report/views/frame.js";

const CELLS = {
  both_pass: { text: "both passed", status: "passed" },
  wrongly_failed: { text: "wrongly failed", status: "failed" },
  wrongly_passed: { text: "wrongly passed", status: "failed" },
  both_fail: { text: "both failed", status: "passed" },
};

function agreementMatrix(run, matrix) {
  const most = Math.max(...Object.values(matrix), 1);

  function cell(name) {
    const { text, status } = CELLS[name];
    const link = h(
      `a.${status}`,
      { href: casesLink(run, { agreement: name }) },
      h("b", number(matrix[name])),
      " ",
      text,
    );
    link.style.setProperty("--depth", matrix[name] / most);
    return h("td", link);
  }

  const row = (heading, ...names) => h("tr", h("th", { scope: "row" }, heading), names.map(cell));
  return h(
    "table.matrix.agreement",
    h("thead", h("tr", h("td"), h("th", "The assertion passed"), h("th", "The assertion failed"))),
    h(
      "tbody",
      row("People passed", "both_pass", "wrongly_failed"),
      row("People failed", "wrongly_passed", "both_fail"),
    ),
  );
}

function disagreementsCard(run, { disagreements }) {
  if (disagreements.length === 0) return null;

  function caseCell({ case_id: id, agreement }) {
    const result = run.casesById.get(id);
    return result ? h("a", { href: caseLink(result, { agreement }) }, result.name) : id;
  }

  function reasonCell({ case_id: id }) {
    const assertions = run.casesById.get(id)?.attempts[0].assertions;
    const reason = assertions?.find(({ name }) => name === run.calibration.assertion)?.reason;
    return clip(reason ?? "", 240);
  }

  const columns = [
    { heading: "Case", kind: "name", cell: caseCell },
    { heading: "People", cell: (row) => plainBadge(row.people) },
    { heading: "Assertion", cell: (row) => plainBadge(row.assertion) },
    { heading: "Score", cell: (row) => row.score },
    { heading: "The assertion's reason", kind: "prose", cell: reasonCell },
  ];
  const note = count(disagreements.length, "case");
  return card("Where they disagree", note, dataTable(`${run.index} disagreements`, columns, disagreements));
}

function thresholdCard(run, { advice, bars }) {
  return card("Threshold", "", h("p", advice), bars.length > 0 && barList(`${run.index} threshold`, bars));
}

export function drawCalibration(report, state) {
  const { run, scope } = chooseRun(
    report.runs.filter((each) => each.calibration),
    state,
  );
  const { calibration } = run;
  const { assertion, check } = calibration;
  const title = h(
    "div.row",
    check && badge(check.status),
    h("h2", "Does ", h("code", assertion), " agree with people?"),
  );
  const verdict = check && h("p", withCode(check.reason));
  return frame(
    "Calibration",
    scope,
    h("section.card", h("div.lead", title, verdict), tiles(calibration.tiles)),
    notices(calibration.notes),
    h(
      "div.cards",
      card("Verdicts against labels", "in cases", agreementMatrix(run, calibration.matrix)),
      thresholdCard(run, calibration.threshold),
    ),
    disagreementsCard(run, calibration),
  );
}
