// A word diff of two outputs.
import { h } from "../ui/dom.js";

const MOST_CELLS = 4_000_000;
// Words first; lines where there are too many words. Scripts that use no spaces are split by the character.
const SPLITTERS = [/\s+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}_]+|[^]/gu, /[^\n]+|\n/g];

/** For each side, which tokens are outside a longest common subsequence; null if that would take too long. */
function changed(old, now) {
  let [start, oldEnd, nowEnd] = [0, old.length, now.length];
  while (start < Math.min(oldEnd, nowEnd) && old[start] === now[start]) start++;
  while (start < Math.min(oldEnd, nowEnd) && old[oldEnd - 1] === now[nowEnd - 1]) oldEnd--, nowEnd--;
  const width = nowEnd - start + 1;
  if ((oldEnd - start + 1) * width > MOST_CELLS) return null;

  const lengths = new Uint16Array((oldEnd - start + 1) * width);
  const cell = (i, j) => (i - start) * width + j - start;
  for (let i = oldEnd - 1; i >= start; i--) {
    for (let j = nowEnd - 1; j >= start; j--) {
      const at = cell(i, j);
      lengths[at] = old[i] === now[j] ? lengths[at + width + 1] + 1 : Math.max(lengths[at + width], lengths[at + 1]);
    }
  }
  const [removed, added] = [[old, oldEnd], [now, nowEnd]].map(([tokens, end]) => tokens.map((_, at) => at >= start && at < end));
  for (let i = start, j = start; i < oldEnd && j < nowEnd; ) {
    if (old[i] === now[j]) removed[i++] = added[j++] = false;
    else if (lengths[cell(i + 1, j)] >= lengths[cell(i, j + 1)]) i++;
    else j++;
  }
  return [removed, added];
}

function marked(tokens, flags, tag) {
  const runs = [];
  tokens.forEach((token, at) => {
    const flag = flags[at] || (token === " " && flags[at - 1] && flags[at + 1]) || false; // one mark for a changed phrase
    if (runs.at(-1)?.flag === flag) runs.at(-1).text += token;
    else runs.push({ flag, text: token });
  });
  return runs.map(({ flag, text }) => (flag ? h(tag, text) : text));
}

/** The old text with its removals marked, and the new text with its additions. */
export function wordDiff(before, after) {
  for (const splitter of SPLITTERS) {
    const [old, now] = [before, after].map((text) => text.match(splitter) ?? []);
    const flags = changed(old, now);
    if (flags) return [marked(old, flags[0], "del"), marked(now, flags[1], "ins")];
  }
  return [before, after];
}
