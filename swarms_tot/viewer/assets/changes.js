// Shows runs of changed lines: a revision's, or those of a branch's files.

const CONTEXT = 3;
const MOST_ROWS = 400;

const marked = (tag, parts) => parts.map(({ text, changed }) => (changed ? element(tag, text) : text));

function lineRow(kind, number, ...text) {
  const row = element(`div.line.${kind}`, element("span.text", text));
  row.dataset.number = number ?? "";
  return row;
}

/** Prose is shown once, with the old words struck out among the new. */
function rewordedRow(words) {
  const side = (tag, part) => part.length > 0 && element(tag, part.join(""));
  return lineRow(
    "same",
    null,
    words.map((part) => part.same?.join("") ?? [side("del", part.removed), side("ins", part.added)]),
  );
}

/** Each row as `{make, text, changed}`. It is made only when it is to be seen. */
function rowsOf(runs, asProse) {
  const rows = [];
  let line = 1;
  for (const run of runs) {
    if (run.line != null) {
      if (rows.length && run.line > 1) rows.push({ make: () => element("div.note", "⋯"), text: "", changed: true });
      line = run.line;
    } else if (run.note != null) {
      rows.push({ make: () => element("div.note", run.note), text: "", changed: true });
    } else if (run.same) {
      for (const text of run.same) rows.push({ make: lineRow.bind(null, "same", line++ || null, text), text });
    } else if (asProse && wordsOf(run)) {
      rows.push({ make: () => rewordedRow(run.words), text: run.added.join("\n"), changed: true });
    } else {
      for (const [side, tag] of [
        ["removed", "del"],
        ["added", "ins"],
      ]) {
        sideOf(run, side).forEach((parts, place) => {
          const number = side === "added" ? line++ || null : null;
          rows.push({ make: () => lineRow(side, number, marked(tag, parts)), text: run[side][place], changed: true });
        });
      }
    }
  }
  return rows;
}

/** Lines far from any change are folded, as is the rest of a very long diff. What was sought is always shown. */
function changeBlock(runs, asProse = false) {
  const rows = rowsOf(runs, asProse);
  const isNear = (place) => rows.slice(Math.max(0, place - CONTEXT), place + CONTEXT + 1).some((row) => row.changed);
  const [shown, folded] = [[], []];
  const closeFold = () => {
    const hidden = folded.splice(0);
    const make = () => hidden.map((row) => row.make());
    const open = ({ currentTarget: fold }) => fold.replaceWith(element("div", make()));
    shown.push(
      hidden.length > CONTEXT ? button("button.note", open, `Show ${plural(hidden.length, "more line")}`) : make(),
    );
  };
  rows.forEach((row, place) => {
    if (!holdsSought(row.text) && !(shown.length < MOST_ROWS && isNear(place))) return folded.push(row);
    if (folded.length) closeFold();
    shown.push(row.make());
  });
  closeFold();
  return element(asProse ? "div.changes.prose" : "div.changes", shown);
}

/** Each file of a diff. `paths` may name more, since a long diff is cut in the middle. */
function fileBlocks(diff, paths) {
  const files = filesOf(diff);
  const block = ({ path, runs, isPart }) => {
    const heading = element("summary", path ? element("span.text", path) : "Further on", !isPart && tally(runs));
    const details = element("details.file", heading, changeBlock(runs));
    return Object.assign(details, { open: true });
  };
  const unseen = paths.filter((path) => !files.some((file) => file.path === path));
  const isCut = CUT.test(diff);
  return [files.map(block), isCut && unseen.length > 0 && element("p.hint.text", `Also changed: ${unseen.join(", ")}`)];
}
