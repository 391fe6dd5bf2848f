// What the reader's browser keeps between visits. Some browsers give a file no storage, and then nothing is kept.

export function load(key) {
  try {
    return localStorage.getItem(`promptjury-${key}`);
  } catch {
    return null;
  }
}

/** Returns whether the browser kept the text. */
export function save(key, text) {
  try {
    localStorage.setItem(`promptjury-${key}`, text);
    return true;
  } catch {
    return false;
  }
}
