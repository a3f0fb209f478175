"use strict";
// Opens a tree, as trees.py packed it, in a frame that cannot reach this page.

const dialog = document.querySelector("dialog");
let pack;

function unpack() {
  const bytes = Uint8Array.from(atob(document.getElementById("trees").textContent), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Keys that are pressed in the frame do not come here, so it says when Escape was.
addEventListener("message", ({ source, data }) => {
  if (data === "Escape" && source === dialog.querySelector("iframe")?.contentWindow) dialog.close();
});

document.getElementById("tasks").addEventListener("click", async ({ target }) => {
  if (!target.dataset.tree) return;
  const { lines, pages } = await (pack ??= unpack());
  const frame = document.createElement("iframe");
  frame.title = "The search's tree";
  frame.sandbox = "allow-scripts";
  frame.srcdoc = pages[target.dataset.tree].flatMap(([start, end]) => lines.slice(start, end)).join("\n");
  document.getElementById("shown").textContent = target.value;
  dialog.querySelector("iframe")?.remove();
  dialog.showModal();
  dialog.append(frame);
});
