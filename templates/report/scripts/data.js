// Reads the compressed blocks of the page. The types in `reports/html/views/` describe every field.
import { parseJson } from "report/ui/json.js";

function findBlocks(kind) {
  return [...document.querySelectorAll(`script[data-block="${kind}"]`)];
}

function decodeBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  return Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
}

function unpack(block) {
  const bytes = decodeBase64(block.textContent);
  block.remove();
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).text();
}

/** A run's cases, each with a reference to its run. */
async function loadCases(run) {
  const texts = await Promise.all(findBlocks(`cases-${run.index}`).map(unpack));
  const lines = texts.flatMap((text) => text.split("\n")).filter(Boolean);
  return lines.map((line) => Object.assign(parseJson(line), { run }));
}

export async function loadReport() {
  const [outline] = findBlocks("report");
  const report = parseJson(await unpack(outline));
  for (const run of report.runs) {
    run.cases = await loadCases(run);
    run.casesById = new Map(run.cases.map((result) => [result.id, result]));
    run.rivals = run.rival_indexes.map((index) => report.runs[index]);
  }
  report.cases = report.runs.flatMap((run) => run.cases);

  const [exports] = findBlocks("exports");
  report.exports = exports ? JSON.parse(await unpack(exports)) : null;
  return report;
}
