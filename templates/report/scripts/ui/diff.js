// Marks the words in which two outputs differ. This is done in the browser because few cases are ever opened.
import { h } from "report/ui/dom.js";
import { background } from "report/ui/folding.js";

const MOST_EDITS = 1500;
const SHORT_TEXT = 120;
// Scripts that use no spaces are split into characters.
const WORDS = /\s+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}_]+|[^]/gu;
const SENTENCES = /[^.\n]+|[.\n]/g;

/** Whether the best path to a diagonal comes from the diagonal above it, by adding a token. */
function comesByAdding(previous, diagonal) {
  return (previous.get(diagonal - 1) ?? -1) < (previous.get(diagonal + 1) ?? -1);
}

/**
 * Myers's search. For each number of edits, it gives how far into `before` a path gets on each diagonal.
 * It gives null if the texts are too different.
 */
function searchEdits(before, after) {
  const rounds = [new Map([[1, 0]])];
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    const previous = rounds.at(-1);
    const reached = new Map();
    rounds.push(reached);
    for (let diagonal = -edits; diagonal <= edits; diagonal += 2) {
      let x = comesByAdding(previous, diagonal) ? previous.get(diagonal + 1) : previous.get(diagonal - 1) + 1;
      while (x < before.length && before[x] === after[x - diagonal]) x++;
      reached.set(diagonal, x);
      if (x >= before.length && x - diagonal >= after.length) return rounds;
    }
  }
  return null;
}

/** The indexes of the tokens that were removed and of those that were added, or null. */
function findEdits(before, after) {
  const rounds = searchEdits(before, after);
  if (!rounds) return null;
  const removed = new Set();
  const added = new Set();
  let diagonal = before.length - after.length;
  for (const previous of rounds.slice(1, -1).reverse()) {
    if (comesByAdding(previous, diagonal)) {
      diagonal += 1;
      added.add(previous.get(diagonal) - diagonal);
    } else {
      diagonal -= 1;
      removed.add(previous.get(diagonal));
    }
  }
  return { removed, added };
}

/** Joins tokens into stretches that are changed or not. A space between two changed words counts as changed. */
function toStretches(tokens, changedIndexes) {
  const stretches = [];
  for (const [index, token] of tokens.entries()) {
    const joinsChanges = token === " " && changedIndexes.has(index - 1) && changedIndexes.has(index + 1);
    const changed = changedIndexes.has(index) || joinsChanges;
    const last = stretches.at(-1);
    if (last?.changed === changed) last.text += token;
    else stretches.push({ changed, text: token });
  }
  return stretches;
}

function marked(tokens, changedIndexes, tag) {
  const stretches = toStretches(tokens, changedIndexes);
  return stretches.map(({ changed, text }, index) => {
    if (changed) return h(tag, text);
    if (stretches.length === 1) return text;
    return background(text, { followsContent: index > 0, precedesContent: index < stretches.length - 1 });
  });
}

/** Two long texts that share under half of their words were written anew. Marks would only make them hard to read. */
function isRewritten(before, after, removed) {
  const length = (tokens) => tokens.join("").replace(/\s/g, "").length;
  const shorter = Math.min(length(before), length(after));
  const kept = length(before.filter((_, index) => !removed.has(index)));
  return shorter > SHORT_TEXT && kept < shorter / 2;
}

/** The old text with its removed words marked, and the new text with its added words. */
export function wordDiff(oldText, newText) {
  const unmarked = { before: oldText, after: newText };
  if (!oldText || !newText) return unmarked;
  for (const splitter of [WORDS, SENTENCES]) {
    const before = oldText.match(splitter);
    const after = newText.match(splitter);
    const edits = findEdits(before, after);
    if (!edits) continue;
    if (isRewritten(before, after, edits.removed)) return unmarked;
    return { before: marked(before, edits.removed, "del"), after: marked(after, edits.added, "ins") };
  }
  return unmarked;
}
