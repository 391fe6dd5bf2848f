// Helpers for lists.

/** Pairs of a key and its items, the largest group first. An item joins the group of each key that it gives. */
export function groupBy(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return [...groups].sort(([, first], [, second]) => second.length - first.length);
}

export function unique(items) {
  return [...new Set(items)];
}

/** The parts that are present, with a dot between each two. */
export function dotted(...parts) {
  const present = parts.flat().filter(Boolean);
  return present.flatMap((part, index) => (index === 0 ? [part] : [" · ", part]));
}
