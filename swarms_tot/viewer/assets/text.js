// Shows a text as prose or as code, and copies it.

const SIGNS_OF_CODE = [
  /^\s*(def \w+\(|class \w.*[:{]$|import ([\w.]+(,| as |;|$)|.* from ["'])|from [\w.]+ import |(async )?function\b.*\(|(const|let|var) \w+ =|#include|#!\/|SELECT\s[^]*\bFROM\b)/m,
  /(\{|^\s*[}\]][,;]?|\);)$|^\s*<\/?\w[^<>]*>$/m,
  /^([\w.]+ [-+*/]?= .*|[\w.]+\(.*\))\n([\w.]+ [-+*/]?= .*|[\w.]+\(.*\))$/m,
];
const INDENTED = /^(\t| {2,})(?![-*•] |\d+[.)] )\S/m;
const PARAGRAPH = /^[^={}\n]{140,}$/m;
const FENCE = /^ *(`{3,}(?=[^`]*$)|~{3,})/;
const FENCED = /^ *(`{3,}|~{3,})[^`\n]*\n([^]*?)\r?\n *\1$/gm;

/** A guess, since a result does not say. Either way the lines are kept. */
function isCode(text) {
  const start = text.slice(0, 4000);
  return SIGNS_OF_CODE.some((sign) => sign.test(start)) || (INDENTED.test(start) && !PARAGRAPH.test(start));
}

const hasFence = (text) => text.search(FENCED) >= 0;
/** Whether it is code from the start, and not prose around a fenced block. */
const isAllCode = (text) => (hasFence(text) ? text.search(FENCED) === 0 : isCode(text));
const firstLine = (text) => text.match(/^(?!```|~~~).*\S.*/m)?.[0].trim() ?? "";

function codeBlock(text) {
  const numbers = element("span.numbers");
  numbers.dataset.numbers = text
    .replace(/\n$/, "")
    .split("\n")
    .map((_, line) => line + 1)
    .join("\n");
  return element("div.code", numbers, element("pre.text", text));
}

const proseBlock = (text) => Object.assign(element("p.prose.text", text), { dir: "auto" });
/** What a program printed, which may be wrapped. */
const outputBlock = (text) => element("pre.text.output", text);

const isOutput = (text) =>
  text.trim().includes("\n") && (isCode(text) || /Error\b|\bassert|\bFAIL|^[-=_]{4}/m.test(text));
const feedback = (text) => element("div.feedback", (isOutput(text) ? outputBlock : proseBlock)(text));

/** Code, or prose with any fenced code in it set apart. */
function textBlocks(text) {
  const pieces = text.split(FENCED); // Prose, a fence and its code, in turn.
  if (pieces.length === 1) return isCode(text) ? codeBlock(text) : proseBlock(text);
  return pieces.map(
    (piece, place) => [piece.trim() && proseBlock(piece.trim()), null, codeBlock(piece)][place % 3] || null,
  );
}

/** A titled text, or nothing when there is none. */
const passage = (title, text, blocks = textBlocks) => (text ? section(title, blocks(text)) : null);
/** The same, in full and with a button that copies it. */
const mainText = (title, text) =>
  text ? section([title, copyButton(text)], element("div.lead", textBlocks(text))) : null;

let toCopy = null;

// Selecting the heading's one line of the answer and copying it gives all of the answer too.
document.addEventListener("copy", (event) => {
  const [answer, selection] = [byId("answer"), getSelection()];
  const isAnswer = !replaying() && answer.textContent && String(selection).trim() === answer.textContent.trim();
  const text = toCopy ?? (isAnswer && selection.containsNode(answer, true) ? (result.error ?? result.answer) : null);
  if (text === null) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
});

async function copy(text) {
  toCopy = text;
  const done = document.execCommand("copy"); // A sandboxed frame, as in a notebook, is refused the newer way.
  toCopy = null;
  if (!done) await navigator.clipboard.writeText(text);
}

function copyButton(text, label = "Copy") {
  const words = element("span", label);
  words.ariaLive = "polite";
  const onclick = async () => {
    words.textContent = await copy(text).then(
      () => "Copied",
      () => "Not allowed",
    );
    setTimeout(() => (words.textContent = label), 1500);
  };
  return button("button.small.copy", onclick, icon("copy"), words);
}
