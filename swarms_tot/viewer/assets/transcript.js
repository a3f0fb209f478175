// The Transcript tab: each conversation on the way to the selected node, and the feedback between them.

const OPEN_ATTEMPTS = 5;
/** How the shell tool says that a command failed. */
const ENDED_BADLY = /^\[It ((?:exited|was) .*)\.\]$/m;

const isShort = ([, value]) => !isLong(value);
/** What a revision of it is told. */
const feedbackOn = (node) =>
  [isRefused(node) && isSettled(node) && node.reason, node.evaluation].filter(Boolean).join("\n\n");

/** A command and a fault start open. What was read from files, or written to them, is in the diff or is no news. */
function toolCall(call) {
  const { command, old, new: fresh } = Object.fromEntries(call.arguments);
  const [isCommand, isEdit] = [call.name === "run_command" && command != null, old != null && fresh != null];
  const shownApart = isCommand ? ["command"] : isEdit ? ["old", "new"] : [];
  const rest = call.arguments.filter(([name]) => !shownApart.includes(name));
  const fault = call.failed ? "failed" : isCommand && call.observation.match(ENDED_BADLY)?.[1];
  const heading = [
    isCommand ? element("code.command.text", command) : element("b.text", call.name),
    rest.filter(isShort).map(([name, value]) => element("span.given", `${name} `, element("code.text", value))),
    fault && statusTag("rejected", fault),
  ];
  const body = () => [
    isEdit && changeBlock(lineRuns(old, fresh), { numbered: false }),
    rest.filter((given) => !isShort(given)).map(([name, value]) => [element("p.hint", name), outputBlock(value)]),
    call.observation ? outputBlock(call.observation) : element("p.hint", "No output."),
  ];
  const isQuiet = call.in_workdir && call.arguments.length > 0 && !isCommand && !isEdit && !call.failed;
  const open = !isQuiet || holdsSought([...call.arguments.flat(), call.observation].join("\n"));
  return [call.said ? element("div.said-before", textBlocks(call.said)) : null, folded(".tool", heading, body, open)];
}

const turns = (node) => element("div.turns", (node.tool_calls ?? []).map(toolCall));

function exchange(node, place, line) {
  const [next, last] = [line[place + 1], node.tool_calls?.at(-1)];
  const writer = node.generated_by && element("span.hint.text", node.generated_by);
  const heading = [element("b", nameOf(node)), cardStatus(node, kindOf(node)), writer, valueTag(node)];
  const body = () => [
    turns(node),
    passage("Its reasoning", node.rationale),
    // A program's summary is its output again.
    !(last?.name === "CommandAgent") && passage(titleOf(node), node.content),
    testList(node),
    passage(next && isRevision(next) ? `Feedback that #${next.id} was given` : "Feedback", feedbackOn(node), feedback),
    node === bestNode && !replaying() && passage("How the search ended", result.reason, proseBlock),
  ];
  return folded(".attempt", heading, body, line.length - place <= OPEN_ATTEMPTS || view.matches?.has(node));
}

function transcriptPanel() {
  const line = lineage(view.selected).slice(1);
  return [
    element("h2", line.length ? `What led to #${view.selected.id}` : "The task"),
    passage("Task", result.task),
    line.map(exchange),
    !line.length && END > 0 && element("p.hint", "Choose a node in the tree to read what led to it."),
  ];
}
