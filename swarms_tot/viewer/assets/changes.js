// Shows runs of changed lines: a revision's, or those of a branch's files.

const CONTEXT = 3;
const MOST_ROWS = 400;

/** How a line ends is a sign, and not text. */
function withEnds(text) {
  const signs = { "\r": "span.return", [NO_NEWLINE]: "span.no-newline" };
  return text.split(/([\r\0])/).map((piece, place) => (place % 2 ? element(signs[piece]) : piece || null));
}

const marked = (tag, parts) =>
  parts.map(({ text, changed }) => (changed ? element(tag, withEnds(text)) : withEnds(text)));

function lineRow(kind, number, ...text) {
  const row = element(`div.line.${kind}`, element("span.text", text));
  row.dataset.number = number ?? "";
  return row;
}

/** Prose is shown once, with the old words struck out among the new. */
function rewordedRow(words) {
  const side = (tag, part) => part.length > 0 && element(tag, withEnds(part.join("")));
  const shown = (part) =>
    part.same ? withEnds(part.same.join("")) : [side("del", part.removed), side("ins", part.added)];
  return lineRow("same.worded", null, words.map(shown));
}

/** Each row as `{make, text, changed}`. It is made only when it is to be seen. In prose, what is fenced is code. */
function rowsOf(runs, asProse, line) {
  const rows = [];
  let fence = null;
  const styleOf = (lines, old = []) => {
    const isProse = asProse && !fence && ![...lines, ...old].some((text) => FENCE.test(text));
    for (const text of lines) {
      const mark = text.match(FENCE)?.[1];
      if (!fence) fence = mark;
      else if (mark === text.trim() && mark.startsWith(fence)) fence = null; // Any other is a line of the code.
    }
    return isProse ? ".worded" : "";
  };
  for (const run of runs) {
    if (run.line != null) {
      if (rows.length && run.line > 1) rows.push({ make: () => element("div.note", "⋯"), text: "", changed: true });
      line = run.line;
    } else if (run.note != null) {
      rows.push({ make: () => element("div.note", run.note), text: "", changed: true });
    } else if (run.same) {
      for (const text of run.same) {
        const [style, number] = [styleOf([text]), line++ || null];
        rows.push({ make: () => lineRow(`same${style}`, number, withEnds(text)), text });
      }
    } else {
      const style = styleOf(run.added, run.removed);
      if (style && wordsOf(run)) {
        rows.push({ make: () => rewordedRow(run.words), text: run.added.join("\n"), changed: true });
        line += run.added.length;
        continue;
      }
      for (const [side, tag] of Object.entries({ removed: "del", added: "ins" })) {
        sideOf(run, side).forEach((parts, place) => {
          const number = side === "added" ? line++ || null : null;
          const make = () => lineRow(side + style, number, marked(tag, parts));
          rows.push({ make, text: run[side][place], changed: true });
        });
      }
    }
  }
  return rows;
}

/** Lines far from any change are folded, as is the rest of a very long diff. What was sought is always shown. */
function changeBlock(runs, { asProse = false, numbered = true } = {}) {
  const rows = rowsOf(runs, asProse, numbered ? 1 : NaN);
  const isNear = (place) => rows.slice(Math.max(0, place - CONTEXT), place + CONTEXT + 1).some((row) => row.changed);
  const [shown, far] = [[], []];
  const closeFold = () => {
    const hidden = far.splice(0);
    const make = () => hidden.map((row) => row.make());
    const open = ({ currentTarget: fold }) => {
      fold.closest("section").focus({ preventScroll: true });
      fold.replaceWith(element("div", make()));
    };
    shown.push(
      hidden.length > CONTEXT ? button("button.note", open, `Show ${plural(hidden.length, "more line")}`) : make(),
    );
  };
  rows.forEach((row, place) => {
    if (!holdsSought(row.text) && !(shown.length < MOST_ROWS && isNear(place))) return far.push(row);
    if (far.length) closeFold();
    shown.push(row.make());
  });
  closeFold();
  // Carriage returns are shown only where a change has lines with one and lines without.
  const ends = (run) => [...run.removed, ...run.added].filter((text) => !text.endsWith(NO_NEWLINE));
  const isMixed = runs.some((run) => run.added && new Set(ends(run).map((text) => text.endsWith("\r"))).size > 1);
  return element(`div.changes${asProse ? ".prose" : ""}${isMixed ? ".mixed" : ""}`, shown);
}

/** The changes that led to this text. */
const textChanges = (runs, text) => changeBlock(runs, { asProse: !isCode(text.replace(FENCED, "")) });

function fileBlock({ path, runs, isPart }) {
  const heading = [path ? element("span.text", path) : "Further on", !isPart && tally(runs)];
  return folded(".file", heading, () => changeBlock(runs), true);
}

/** `paths` may name more files, since a long diff is cut in the middle. */
function fileBlocks(files, paths = []) {
  const unseen = paths.filter((path) => !files.some((file) => file.path === path));
  const isCut = unseen.length > 0 && files.some((file) => file.isPart);
  return [files.map(fileBlock), isCut && element("p.hint.text", `Also changed: ${unseen.join(", ")}`)];
}

/** For a diff that `git apply` takes. A file keeps every byte, as a clipboard on Windows may not. A frame cannot save. */
function patchButtons(node) {
  if (!node.applies) return [];
  const patch = wholeDiff(node);
  const save = () => {
    const href = URL.createObjectURL(new Blob([patch], { type: "text/x-diff" }));
    Object.assign(element("a"), { href, download: "change.patch" }).click();
  };
  const title = "All the changes from the untouched folder, for git apply";
  const buttons = [copyButton(patch, "Copy diff"), self === top && button("button.small.save", save, "Save")];
  return buttons.filter(Boolean).map((each) => Object.assign(each, { title }));
}

function whyNoPatch(node) {
  const why = node.hides_secret ? "would show a secret, which is hidden here" : "was not kept exactly";
  const instead = node === bestNode && " To write it, use swarms-tot apply or result.apply().";
  return !isExact(node) && element("p.hint", `This diff ${why}, so it is only to be read.`, instead);
}
