// A classifier's mistakes: a matrix for a few classes, and the commonest confusions for many.
import { NO_CLASS, groups } from "../cases/filter.js";
import { casesLink } from "../state.js";
import { svg } from "../ui/dom.js";
import { clip, count, number } from "../ui/format.js";
import { scroller } from "../ui/widgets.js";
import { barRows } from "./bars.js";

const MOST_CLASSES = 12;
const [WIDTH, HEIGHT, LETTER, NAME] = [44, 32, 6.6, 20];

function matrix(run, cells, expected, predicted) {
  const longest = (names) => Math.min(Math.max(...names.map((name) => name.length)), NAME) * LETTER;
  const [left, top] = [longest(expected) + 30, longest(predicted) * 0.6 + 44];
  const [right, bottom] = [left + predicted.length * WIDTH, top + expected.length * HEIGHT];
  const most = Math.max(...cells.map(({ total }) => total));
  function cell(want, row, got, column) {
    const total = cells.find((each) => each.expected === want && each.predicted === got)?.total;
    const box = { x: left + column * WIDTH + 1, y: top + row * HEIGHT + 1, width: WIDTH - 2, height: HEIGHT - 2, rx: 5 };
    if (!total) return svg("rect.none", box);
    const title = `Expected ${want}, answered ${got}: ${count(total, "case")}`;
    return svg(
      `a.${want === got ? "passed" : "failed"}`,
      { href: casesLink(run, { expected: want, predicted: got }), "aria-label": title },
      svg("title", title),
      svg("rect", { ...box, "fill-opacity": 0.18 + (0.47 * total) / most }),
      svg("text.named", { x: box.x + box.width / 2, y: box.y + 19, "text-anchor": "middle" }, number(total)),
    );
  }
  return svg(
    "svg.matrix",
    { width: right + longest(predicted.slice(-1)) * 0.8, height: bottom },
    svg("text.named", { x: left, y: 12 }, "Answered"),
    svg("text.named", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, "Expected"),
    predicted.map((name, n) => svg("text", { transform: `translate(${left + (n + 0.4) * WIDTH} ${top - 6}) rotate(-35)` }, clip(name, NAME))),
    expected.map((want, row) => [
      svg("text", { x: left - 8, y: top + row * HEIGHT + 20, "text-anchor": "end" }, clip(want, NAME)),
      predicted.map((got, column) => cell(want, row, got, column)),
    ]),
  );
}

export function confusions(run) {
  const pair = ({ labels }) => (labels ? [JSON.stringify([labels.expected, labels.predicted ?? NO_CLASS])] : []);
  const cells = groups(run.rows, pair).map(([key, rows]) => {
    const [expected, predicted] = JSON.parse(key);
    return { expected, predicted, total: rows.length };
  });
  const expected = [...new Set(cells.map((cell) => cell.expected))].sort();
  const predicted = [...new Set([...expected, ...cells.map((cell) => cell.predicted)])];
  if (cells.length && predicted.length <= MOST_CLASSES) return scroller("Confusion matrix", matrix(run, cells, expected, predicted));
  const mistakes = cells.filter((cell) => cell.expected !== cell.predicted);
  return barRows(
    mistakes.map(({ total, ...labels }) => ({
      name: `${labels.expected} → ${labels.predicted}`,
      href: casesLink(run, labels),
      value: count(total, "case"),
      parts: [["failed", total / mistakes[0].total]],
    })),
  );
}
