// Reads a diff in git's form, and finds what differs between two of them.

/** The mark in the middle of a node's diff, if it was too long to keep. */
const CUT = /^\[\.\.\. [\d,]+ characters left out \.\.\.\]$/m;
/** A file in git's binary form, after the comments that show it to people. */
const PACKED =
  /^((?:# [^\n]*\n)*)(diff --git .*\n(?:.* mode \d+\n)*)index \w+\.\.(\w{7}).*\nGIT binary patch\n[^]*?\n\n/gm;

/** From the untouched folder to the node's files. */
const wholeDiff = (node) => node.total_diff ?? (node.undoes_all ? undefined : node.diff);
const isExact = (node) => node.applies || !wholeDiff(node);

/** The file that a diff's heading names. A name in quotes has some of its bytes in octal. */
function pathIn(heading) {
  const [, quote, path = ""] = heading.match(/^diff --git ("?)a\/(.*)\1 \1b\/\2\1$/) ?? [];
  const decoded = (escapes) =>
    new TextDecoder().decode(Uint8Array.from(escapes.match(/\d+/g), (byte) => parseInt(byte, 8)));
  // What is invisible, or would reorder the line, stays spelled out.
  const shown = (escapes) => (/[\p{C}\p{Zl}\p{Zp}\ufffd]/u.test(decoded(escapes)) ? escapes : decoded(escapes));
  return quote ? path.replace(/(\\[0-7]{3})+/g, shown) : path;
}

const unpacked = (_, comments, heading, blob) =>
  heading +
  (comments.replace(/(^|\n)# /g, "$1") || (blob === "0000000" ? "Binary file\n" : `Binary file, now ${blob}\n`));

/** Each file with its runs of lines. A run may also be a `{note}`, or a hunk's `{line, oldLine}`. */
function filesOf(diff = "") {
  const files = [];
  let [inHunk, lines] = [false, [""]];
  for (const line of diff.replace(PACKED, unpacked).split("\n").filter(Boolean)) {
    const isHeading = line.startsWith("diff --git ");
    if (isHeading || !files.length) {
      files.push({ path: pathIn(line), runs: [] });
      inHunk = false;
      if (isHeading) continue;
    }
    if (CUT.test(line)) {
      // What follows may belong to any later file.
      files.at(-1).isPart = true;
      files.push({ path: "", isPart: true, runs: [{ line: NaN }, { note: line }] });
      inHunk = true;
      continue;
    }
    const made = files.at(-1).runs;
    const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    const side = inHunk && { " ": "same", "-": "removed", "+": "added" }[line[0]];
    if (hunk) ((inHunk = true), made.push({ oldLine: Number(hunk[1]) || 1, line: Number(hunk[2]) }));
    else if (side) {
      if (!made.at(-1)[side]) made.push(side === "same" ? { same: [] } : { removed: [], added: [] });
      (lines = made.at(-1)[side]).push(line.slice(1));
    } else if (line.startsWith("\\ ")) lines[lines.length - 1] += NO_NEWLINE;
    else if (!/^(---|\+\+\+|index) /.test(line)) made.push({ note: line });
  }
  return files;
}

/** Puts in `original` each old line that the runs show, and gives the lines that they leave in an old line's place. */
function rewriting(runs, original) {
  const [dropped, inserted] = [new Set(), new Map()];
  let at = 1;
  for (const run of runs) {
    at = run.oldLine ?? at;
    for (const text of run.same ?? run.removed ?? []) {
      if (run.removed) dropped.add(at);
      original.set(at++, [text]);
    }
    if (run.added) inserted.set(at, run.added);
    if (run.added && !original.has(at)) original.set(at, []);
  }
  return (number) => [...(inserted.get(number) ?? []), ...(dropped.has(number) ? [] : original.get(number))];
}

/** The runs that lead from one version of a file to another, given those that lead to each from the original. */
function runsBetween(sides) {
  const [original, stretches, made] = [new Map(), [], []];
  const versions = sides.map((runs) => rewriting(runs, original));
  for (const number of [...original.keys()].sort((a, b) => a - b)) {
    if (!original.has(number - 1)) stretches.push([]);
    stretches.at(-1).push(number);
  }
  let shift = 0;
  for (const numbers of stretches) {
    const [from, to] = versions.map((linesAt) => numbers.flatMap(linesAt));
    const changes = runs(from, to);
    if (changes.some((run) => run.added)) made.push({ line: numbers[0] + shift }, ...changes);
    shift += to.length - numbers.flatMap((number) => original.get(number)).length;
  }
  return made;
}

/** The files in which two nodes differ. Both their diffs must be exact. */
function filesBetween(pair) {
  const both = pair.map((node) => filesOf(wholeDiff(node)));
  const paths = [...new Set(both.flat().map((file) => file.path))].sort();
  return paths.flatMap((path) => {
    const sides = both.map((files) => files.flatMap((file) => (file.path === path ? file.runs : [])));
    const [a, b] = sides.map((runs) => runs.flatMap((run) => run.note ?? []).join(", "));
    const notes = [a, b].flatMap((note, place) => (note && a !== b ? { note: `In #${pair[place].id}: ${note}` } : []));
    const runs = [...notes, ...runsBetween(sides)];
    return runs.length ? { path, runs } : [];
  });
}
