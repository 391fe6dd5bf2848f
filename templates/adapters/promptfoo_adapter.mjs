// Runs JavaScript and TypeScript that was written for promptfoo, unchanged. `promptjury convert` wrote this file.
//
//   node promptfoo_adapter.mjs JOB FOLDER [FILE[:FUNCTION]] [OPTIONS]
//
// It works in FOLDER. It reads one JSON request a line, and prints one JSON answer a line.

import { createRequire } from "node:module";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const RENAMED_VARIABLES = ["id", "messages", "documents", "assertions", "metadata"];

const [job, folder, ...jobArguments] = process.argv.slice(2);
process.chdir(folder);
const require = createRequire(path.resolve("promptfooconfig.js"));

// Standard output carries the answers, so whatever the user's code prints goes to standard error.
const writeAnswer = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

// Loading the user's code

let hasTsx;

async function registerTsx() {
  try {
    await import(pathToFileURL(require.resolve("tsx")));
    return true;
  } catch (error) {
    if (error.code === "MODULE_NOT_FOUND") return false;
    throw error;
  }
}

async function importFile(file) {
  const isTypeScript = /\.[cm]?ts$/.test(file);
  if (isTypeScript) hasTsx ??= await registerTsx();
  try {
    return await import(pathToFileURL(path.resolve(file)));
  } catch (error) {
    // Without tsx, Node.js 22.18 and later runs only TypeScript whose imports name their files in full.
    if (isTypeScript && !hasTsx) {
      throw new Error("To run this TypeScript, use `npm install --save-dev tsx`.", { cause: error });
    }
    throw error;
  }
}

async function load(reference) {
  const [, file, name] = reference.match(/^(.*?)(?::([\w.$]+))?$/);
  const module = await importFile(file);
  const main = module.default?.default ?? module.default ?? module;
  const found = name ? (module[name] ?? module.default?.[name] ?? main[name]) : main;
  if (!found) throw new Error(`${file} does not export ${name}`);
  return found;
}

// Inline code reaches `require` through `process.mainModule`, as it does in promptfoo.
const processWithRequire = Object.create(process, { mainModule: { value: { require } } });
const compiled = new Map();

function compile(parameters, body) {
  if (!compiled.has(body)) compiled.set(body, new Function(...parameters, "process", body));
  return (...values) => compiled.get(body)(...values, processWithRequire);
}

// One line is an expression. It may start with declarations, as in `const n = output.length; n > 3`.
function functionBody(code) {
  if (code.includes("\n")) return code;
  const line = code.trim().replace(/;+\s*$/, "");
  if (!/^(const|let|var)\s/.test(line)) return `return ${line}`;
  for (let end = line.lastIndexOf(";"); end > 0; end = line.lastIndexOf(";", end - 1)) {
    const body = `${line.slice(0, end)}; return ${line.slice(end + 1).replace(/^\s*return\b/, "")}`;
    if (isValidBody(line.slice(0, end)) && isValidBody(body)) return body;
  }
  return line;
}

function isValidBody(body) {
  try {
    return Boolean(new Function(body));
  } catch {
    return false;
  }
}

// From promptjury's requests to what promptfoo's functions are given

function variablesOf(fields) {
  const { newline_after: _, ...variables } = fields;
  for (const name of RENAMED_VARIABLES) {
    delete variables[name];
    if (`var_${name}` in fields) variables[name] = fields[`var_${name}`];
    delete variables[`var_${name}`];
  }
  return variables;
}

// promptfoo passes a conversation as JSON text.
function promptOf(request) {
  const turns = request.messages ?? [];
  if (turns.length === 1 && turns[0].role === "user") return turns[0].content;
  if (turns.length === 0) return request.prompt ?? "";
  return JSON.stringify(turns, null, 2);
}

function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

// An application's output that is not text travels as JSON, and its metadata says so.
function outputOf(request) {
  const isStructured = request.response?.metadata?.output_is_json && !request.config?.transformed;
  return isStructured && typeof request.output === "string" ? JSON.parse(request.output) : request.output;
}

// After a conversation with a simulated user, promptfoo's metadata holds the turns.
function metadataOf({ config, response }) {
  if (!config.conversation) return response.metadata ?? {};
  const turns = response.messages.filter(({ role }) => role === "user" || role === "assistant");
  return { ...response.metadata, messages: turns.map(({ role, content }) => ({ role, content })) };
}

function contextOf(request) {
  const vars = variablesOf(request.case);
  const { input_tokens, output_tokens, cost_usd, finish_reason } = request.response;
  const metadata = metadataOf(request);
  const tokenUsage = { prompt: input_tokens, completion: output_tokens, total: input_tokens + output_tokens };
  return {
    vars,
    prompt: promptOf(request),
    test: { vars, description: request.case.description, metadata: request.case.metadata ?? {} },
    config: request.config.config,
    metadata,
    provider: { id: () => request.provider, label: request.provider },
    providerResponse: { output: outputOf(request), metadata, tokenUsage, cost: cost_usd, finishReason: finish_reason },
  };
}

const FILTERS = {
  dump: (value) => JSON.stringify(value),
  safe: (value) => value,
  trim: (value) => String(value).trim(),
  urlencode: encodeURIComponent,
};

// Fills in each `{{name}}` or `{{name.field | filter}}`.
function fill(text, values, escape = String) {
  return text.replace(/\{\{\s*([\w.]+)\s*((?:\|\s*\w+\s*)*)\}\}/g, (tag, name, filters) => {
    let value = name.split(".").reduce((owner, key) => owner?.[key], { env: process.env, ...values });
    for (const filter of filters.match(/\w+/g) ?? []) {
      if (!FILTERS[filter]) throw new Error(`${tag} uses a filter that this adapter lacks`);
      value = FILTERS[filter](value);
    }
    return filters.includes("dump") ? (value ?? "") : escape(value ?? "");
  });
}

function mapStrings(value, change) {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]));
}

// An object or an array if the text is one in JSON, and otherwise the text.
function parsedIfJson(text) {
  try {
    const value = JSON.parse(text);
    return value !== null && typeof value === "object" ? value : text;
  } catch {
    return text;
  }
}

// From what promptfoo's functions return to promptjury's answers

function verdictOf(result, { threshold, negate = false, averaged = false }) {
  let passed;
  let score;
  if (typeof result === "boolean") {
    passed = result;
    score = Number(result !== negate);
  } else if (Number.isFinite(result)) {
    passed = threshold === undefined ? result > 0 : result >= threshold;
    score = result;
  } else if (typeof result?.pass === "boolean") {
    passed = result.pass;
    score = result.score ?? Number(result.pass);
  } else {
    const reason = `The code returned ${JSON.stringify(result)}, and not a boolean, a number or {pass, score, reason}.`;
    return { passed: false, score: 0, reason };
  }
  if (averaged && score < 0) return { error: `The score ${score} is below 0, so it cannot be averaged with others.` };
  const reason = result.reason ? String(result.reason) : `The code returned ${JSON.stringify(result)}.`;
  return { passed: passed !== negate, score: Math.min(Math.max(score * 100, 0), 100), reason };
}

function applicationAnswer(response) {
  if (response?.error) return { error: asText(response.error) };
  if (response?.output === undefined || response.output === null) return { error: "The provider gave no output." };
  const answer = { output: asText(response.output), metadata: { ...response.metadata } };
  if (typeof response.output !== "string") answer.metadata.output_is_json = true;
  if (Number.isFinite(response.cost)) answer.cost_usd = response.cost;
  if (response.tokenUsage) {
    answer.usage = { input_tokens: response.tokenUsage.prompt ?? 0, output_tokens: response.tokenUsage.completion ?? 0 };
  }
  return answer;
}

// With tools, promptfoo's output is the list of calls, or the whole message if it has text too.
function withToolCalls(text, response) {
  const calls = (response.tool_calls ?? []).map((call) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: asText(call.arguments) },
  }));
  if (calls.length === 0) return text;
  return text ? { role: "assistant", content: text, tool_calls: calls } : calls;
}

// With the older `functions`, it is the one call, or the whole message if it has text too.
function withFunctionCall(text, response) {
  const [call] = response.tool_calls ?? [];
  if (!call) return text;
  const functionCall = { name: call.name, arguments: asText(call.arguments) };
  return text ? { role: "assistant", content: text, function_call: functionCall } : functionCall;
}

// The jobs

async function assert(request) {
  const { file, code } = request.config;
  const check = file ? await load(file) : compile(["output", "context"], functionBody(code.trimEnd()));
  try {
    return verdictOf(await check(outputOf(request), contextOf(request)), request.config);
  } catch (error) {
    // Code that throws on an output, as JSON.parse does, fails that output.
    return { passed: false, score: 0, reason: `The code threw an error: ${error?.message ?? error}` };
  }
}

async function transform(request) {
  const context = contextOf(request);
  let output = outputOf(request);
  for (const { read, file, code } of request.config.steps) {
    if (read === "tool_calls") output = withToolCalls(output, request.response);
    else if (read === "function_call") output = withFunctionCall(output, request.response);
    else if (read === "json") output = typeof output === "string" ? parsedIfJson(output) : output;
    else if (file) output = await (await load(file))(output, context);
    else output = await compile(["output", "context"], code.includes("\n") ? code : `return ${code}`)(output, context);
    if (output === undefined || output === null) throw new Error("The transform returned nothing.");
  }
  return { output: request.config.keep_type ? output : asText(output) };
}

async function prompt(fields, reference, options = "{}") {
  const vars = variablesOf(fields);
  const build = await load(reference);
  const asWritten = { ...vars };
  for (const name of fields.newline_after ?? []) asWritten[name] += "\n";
  let result = await build({ vars: asWritten, provider: {}, config: {}, ...JSON.parse(options) });
  if (result?.config && Object.keys(result.config).length > 0) {
    throw new Error("The prompt function returns a `config`. Move it to the suite's `prompt.parameters`.");
  }
  result = result?.prompt ?? result;
  const filled = mapStrings(typeof result === "string" ? parsedIfJson(result) : result, (text) => fill(text, vars));
  return Array.isArray(filled) || typeof filled === "string" ? filled : JSON.stringify(filled, null, 2);
}

let providerObject;

async function provider(request, reference, options = "{}") {
  if (!providerObject) {
    const exported = await load(reference);
    const settings = { config: {}, ...JSON.parse(options) };
    settings.config.basePath = process.cwd();
    if (exported.callApi) providerObject = exported;
    else if (exported.prototype?.callApi || /^class\b/.test(String(exported))) providerObject = new exported(settings);
    else providerObject = { callApi: exported };
  }
  const text = promptOf(request);
  const vars = variablesOf(request.variables);
  const context = { vars, prompt: { raw: text, label: text }, test: { vars }, logger: console };
  return applicationAnswer(await providerObject.callApi(text, context, {}));
}

function requestBody(body, values) {
  if (typeof body !== "string") return JSON.stringify(mapStrings(body, (text) => parsedIfJson(fill(text, values))));
  const plain = fill(body, values);
  if (typeof parsedIfJson(plain) !== "string" || !/^\s*[[{]/.test(body.replace(/^\s*\{\{/, ""))) return plain;
  return fill(body, values, (value) => JSON.stringify(String(value)).slice(1, -1));
}

async function http(request, options) {
  const { url, method, headers = {}, queryParams = {}, body, transformResponse } = JSON.parse(options);
  const values = { ...variablesOf(request.variables), prompt: promptOf(request) };
  const address = new URL(fill(url, values));
  for (const [name, value] of Object.entries(queryParams)) address.searchParams.append(name, fill(String(value), values));
  const sentHeaders = new Headers(mapStrings(headers, (text) => fill(text, values)));
  if (typeof body === "object" && !sentHeaders.has("content-type")) sentHeaders.set("content-type", "application/json");
  const sentBody = body === undefined || method === "GET" ? undefined : requestBody(body, values);

  const response = await fetch(address, { method, headers: sentHeaders, body: sentBody });
  const text = await response.text();
  if (!response.ok) return { error: `HTTP ${response.status}: ${text.slice(0, 500)}` };
  const parsed = parsedIfJson(text);
  if (!transformResponse) return applicationAnswer({ output: parsed });

  const { file, code } = transformResponse;
  const json = typeof parsed === "string" ? null : parsed;
  const context = { response: { status: response.status, headers: Object.fromEntries(response.headers), data: parsed } };
  const names = ["json", "text", "context"];
  let result = file ? await load(file) : await compile(names, `return (${code.replace(/;$/, "")}\n)`)(json, text, context);
  if (typeof result === "function") result = await result(json, text, context);
  const isResponse = result !== null && typeof result === "object" && ("output" in result || "error" in result);
  return applicationAnswer(isResponse ? result : { output: result });
}

const run = { assert, transform, prompt, provider, http }[job];
for await (const line of createInterface({ input: process.stdin })) {
  let answer;
  try {
    answer = await run(JSON.parse(line), ...jobArguments);
  } catch (error) {
    answer = { error: [error?.message ?? String(error), error?.cause?.message].filter(Boolean).join(" ") };
  }
  writeAnswer(`${JSON.stringify(answer)}\n`);
}
process.exit(0);
