// An assertion as text that fits the file that its case is in.
import { isTree } from "report/ui/json.js";

const PLAIN_YAML = /^(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z_][\w./-]*$/i;
// JSON allows these in a string, but a YAML reader refuses them or takes them for line breaks.
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

function json(value) {
  const escape = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(UNPRINTABLE, escape);
}

function yamlPairs(object) {
  return Object.entries(object).map(([key, value]) => `${yaml(key)}: ${yaml(value)}`);
}

function yaml(value) {
  if (Array.isArray(value)) return `[${value.map(yaml).join(", ")}]`;
  if (isTree(value)) return `{${yamlPairs(value).join(", ")}}`;
  if (typeof value === "string" && PLAIN_YAML.test(value)) return value;
  return json(value);
}

const IN_A_LIST = "If the case has assertions already, add the object to their list.";

export const SYNTAXES = [
  {
    name: "YAML",
    files: /\.ya?ml$/i,
    help: "Paste this under the case's `assertions`.",
    write: (assertion) => `- ${yamlPairs(assertion).join("\n  ")}\n`,
  },
  {
    name: "JSON",
    files: /\.(jsonl?|ndjson)$/i,
    help: `Add this key to the case's object. ${IN_A_LIST}`,
    write: (assertion) => `"assertions": ${json([assertion])}`,
  },
  {
    name: "CSV cell",
    files: /\.[ct]sv$/i,
    help: `In a text editor, paste this into the row's \`assertions\` column. ${IN_A_LIST}`,
    write: (assertion) => `"${json([assertion]).replaceAll('"', '""')}"`,
  },
  {
    name: "Spreadsheet cell",
    files: /\.xlsx$/i,
    help: `Paste this into the row's \`assertions\` cell. ${IN_A_LIST}`,
    write: (assertion) => json([assertion]),
  },
];

export function syntaxOf(file) {
  return SYNTAXES.find(({ files }) => files.test(file)) ?? SYNTAXES[0];
}
