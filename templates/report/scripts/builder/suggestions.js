// Ways to fill the form from an output. Each one gives an assertion that passes on that output.
import { findJson, isTree } from "report/ui/json.js";

const MOST_FIELDS = 12;

/** A dotted path cannot name a key that is empty or has a dot in it. */
function isReachable(key) {
  return key !== "" && !key.includes(".");
}

function leaves(value, path = []) {
  if (!isTree(value)) return [{ field: path.join("."), expected: value }];
  const reachable = Object.entries(value).filter(([key]) => isReachable(key));
  return reachable.flatMap(([key, item]) => leaves(item, [...path, key]));
}

/** Each suggestion has a `title`, and the `values` of some fields. */
export function suggestions(type, result, attempt) {
  const { output } = attempt;
  // A clipped or transformed output is not the text that the assertion would grade.
  const isTransformed = attempt.assertions?.some((assertion) => assertion.transformed != null);
  if (!output || result.clipped || isTransformed) return [];
  if (type === "exact_match") return [{ title: "this output", values: { value: output } }];

  const json = findJson(output);
  if (!json) return [];
  if (type === "json_deep_compare") return [{ title: "this output", values: { expected: json.value } }];
  if (type !== "json_field") return [];
  const fields = leaves(json.value).slice(0, MOST_FIELDS);
  return fields.map((values) => ({ title: values.field, values }));
}
