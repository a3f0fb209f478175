// What differs between two texts, by line and then by word.

const MOST_EDITS = 1000;
/** Ends a line that has no line feed. No text holds it, since control characters come spelled out. */
const NO_NEWLINE = "\0";
const WORD = /\p{Script=Han}|[\p{L}\p{N}_]+|[^\S\n]+|[^]/gu;

/** The stretches in which two lists agree, as `[start in a, start in b, length]`, by Myers's method. */
function agreements(a, b) {
  const rounds = [];
  // In round `edits`, place `i` holds how far into `a` one gets with `i` removals and `edits - i` additions.
  const isAddition = (last, i) => i === 0 || (i < last.length && last[i - 1] < last[i]);
  const startOf = (last, i) => (!last ? 0 : isAddition(last, i) ? last[i] : last[i - 1] + 1);
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    rounds.push(new Int32Array(edits + 1));
    for (let i = 0; i <= edits; i++) {
      let x = startOf(rounds[edits - 1], i);
      let y = x - 2 * i + edits;
      while (x < a.length && y < b.length && a[x] === b[y]) (x++, y++);
      rounds[edits][i] = x;
      if (x < a.length || y < b.length) continue;
      const found = [];
      for (; edits >= 0; edits--) {
        const start = startOf(rounds[edits - 1], i);
        if (rounds[edits][i] > start) found.push([start, start - 2 * i + edits, rounds[edits][i] - start]);
        if (edits && !isAddition(rounds[edits - 1], i)) i--;
      }
      return found.reverse();
    }
  }
  return []; // They are too far apart to be worth comparing.
}

/** Two lists as runs, each `{same}` or `{removed, added}`. */
function runs(a, b, isWorthKeeping = () => true) {
  // A shared beginning and end are set aside first, or `f(x)` would lend its bracket to the `g()` in `f(x.g())`.
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [endA, endB] = [a.length - tail, b.length - tail];
  const between = agreements(a.slice(head, endA), b.slice(head, endB)).map(([i, j, n]) => [head + i, head + j, n]);
  const made = [];
  let [x, y] = [0, 0];
  for (const [i, j, length] of [[0, 0, head], ...between, [endA, endB, tail], [a.length, b.length, 0]]) {
    const same = a.slice(i, i + length);
    if (length && !isWorthKeeping(same, i)) continue;
    if (i > x || j > y) made.push({ removed: a.slice(x, i), added: b.slice(y, j) });
    if (length) made.push({ same });
    [x, y] = [i + length, j + length];
  }
  return made;
}

/** Two texts as runs of lines. If only one ends in a line feed, the other's last line says so. */
function lineRuns(a, b) {
  const mark = a.endsWith("\n") === b.endsWith("\n") ? "" : NO_NEWLINE;
  const lines = (text) => (!text ? [] : (text.endsWith("\n") ? text.slice(0, -1) : text + mark).split("\n"));
  return runs(lines(a), lines(b));
}

const size = (pieces) => pieces.reduce((sum, piece) => sum + piece.length, 0);

/** The words of a changed run of lines, as runs, or null if the two sides have too little in common. */
function wordsOf(run) {
  if (run.words !== undefined) return run.words;
  const [old, fresh] = [run.removed, run.added].map((lines) => lines.join("\n").match(WORD) ?? []);
  const words = runs(old, fresh, (same, at) => at === 0 || same.join("") !== " ");
  const kept = size(words.flatMap((part) => part.same ?? []));
  return (run.words = kept > 0.4 * Math.min(size(old), size(fresh)) ? words : null);
}

/** One side of a changed run, "removed" or "added": its lines, each a list of `{text, changed}`. */
function sideOf(run, side) {
  if (!wordsOf(run)) return run[side].map((text) => [{ text }]);
  const lines = [[]];
  for (const part of run.words) {
    (part.same ?? part[side])
      .join("")
      .split("\n")
      .forEach((text, place) => {
        if (place) lines.push([]);
        if (text) lines.at(-1).push({ text, changed: !part.same });
      });
  }
  return lines;
}
