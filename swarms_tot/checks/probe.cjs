// Loaded into a check's own node. It notes who calls process.exit in a test script, as probe.py does for Python.
const { SWARMS_TOT_NOTES: notes, SWARMS_TOT_SCRIPTS: named = "", NODE_TEST_CONTEXT: inRunner } = process.env;
const main = process.argv[1] || "";
const name = main.split("/").pop();

if (notes && name && (inRunner || named.split("/").includes(name) || /^(test|check|verify|_?mocha|tape)|\.(test|spec)\./.test(name))) {
  const exit = process.exit;
  process.exit = function (...given) {
    for (const line of String(new Error().stack).split("\n").slice(2)) {
      const file = /([^( ][^(]*?):\d+:\d+\)?$/.exec(line.replace(/^ *at (async )?/, ""))?.[1].replace("file://", "");
      if (file && file !== main) require("fs").appendFileSync(notes, `exit ${file}\n`);
    }
    return exit.apply(process, given);
  };
}
