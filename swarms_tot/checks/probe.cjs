// Loaded into a check's own node. It notes who calls process.exit in a test script, as probe.py does for Python.
const { SWARMS_TOT_NOTES: notes, SWARMS_TOT_SCRIPTS: named = "" } = process.env;
const main = process.argv[1] || "";
const name = main.split("/").pop();

if (notes && name && (named.split("/").includes(name) || /^(test|check|verify|_?mocha|tape)|\.(test|spec)\./.test(name))) {
  const exit = process.exit;
  process.exit = function (...given) {
    const caller = /([^( ][^(]*?):\d+:\d+\)?$/.exec(String(new Error().stack).split("\n")[2]?.replace(/^ *at /, ""));
    const file = caller && caller[1].replace("file://", "");
    if (file && file !== main) require("fs").appendFileSync(notes, `exit ${file}\n`);
    return exit.apply(process, given);
  };
}
