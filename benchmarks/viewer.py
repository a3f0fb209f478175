"""How quickly the viewer answers in Chromium, on large trees of steps and of programs, and a small one as a control.

    python benchmarks/viewer.py [--nodes 5000]

Each action is timed on the clock until the next frame, which at 60 frames a second is never under 17 ms.
The mean processor time of the page's thread (script, style, layout and paint) is given too, since it
depends less on what else the machine is doing.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.viewer.browser import find_chromium
from tests.viewer.trees import Tree

REPEATS = 60
WORDS = ["take", "the", "next", "number", "from", "both", "sides", "and", "check", "what", "remains"]
ACTIONS = {
    "scroll": "stage.scrollTop = (i * 60) % (stage.scrollHeight - 400); fire(stage, 'scroll')",
    "jump": "stage.scrollTop = ((i * 0.618) % 1) * stage.scrollHeight; fire(stage, 'scroll')",
    "select": "key(i % 20 < 10 ? 'ArrowUp' : 'ArrowDown')",
    "unfold or fold all": "key(i % 2 ? 'a' : 'b')",
    "find": "set('find', 'check what'.slice(0, 1 + (i % 10)))",
    "drag the slider": "set('time', Math.floor(slider.max * (1 - i / repeats)))",
}
TIMER = """async (repeats) => {
  const [stage, slider] = ["stage", "time"].map((id) => document.getElementById(id));
  const fire = (target, type) => target.dispatchEvent(new Event(type));
  const key = (key) => stage.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const set = (id, value) => fire(Object.assign(document.getElementById(id), { value }), "input");
  set("find", "");
  key("a");
  key("End");
  const times = [];
  await new Promise(requestAnimationFrame);
  for (let i = 0; i < repeats; i++) {
    const start = performance.now();
    ACTION;
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
  }
  return times;
}"""


def made_up_result(size):
    """Five steps after each node, with texts about as long as a model's."""
    tree, dice = Tree(), random.Random(0)

    def text(words):
        return " ".join(dice.choices(WORDS, k=words))

    for id in range(1, size):
        tree.add((id - 1) // 5, text(20), score=dice.random(), rationale=text(15), evaluation=text(40))
    return tree.result(size - 1)


def made_up_programs(size):
    """Programs of 40 lines, each of which changes two lines of its parent."""
    tree, dice = Tree(), random.Random(0)

    def line():
        return "    {} = {}({}, {})".format(*dice.choices(WORDS, k=4))

    for id in range(1, size):
        parent = tree.nodes[(id - 1) // 5]
        lines = parent.content.splitlines() or ["def solve():", *(line() for _ in range(39))]
        for place in dice.sample(range(1, 40), 2):
            lines[place] = line()
        feedback = " ".join(dice.choices(WORDS, k=40))
        tree.add(parent.id, "\n".join(lines), whole=True, score=dice.random(), evaluation=feedback)
    return tree.result(size - 1)


def measure(browser, kind, size, folder):
    result = {"steps": made_up_result, "programs": made_up_programs}[kind](size)
    start = time.perf_counter()
    html = result.to_html()
    print(f"\n{size:,} {kind}: to_html() {(time.perf_counter() - start) * 1000:.0f} ms, {len(html) / 1e6:.2f} MB")
    file = Path(folder, f"{size}.html")
    file.write_text(html)
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_ms():
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    page.goto(file.as_uri())
    page.wait_for_selector(".card")
    print(f"  {'open':<20} processor {busy_ms():5.0f} ms, clock {page.evaluate('performance.now()'):5.0f} ms")
    for name, action in ACTIONS.items():
        before = busy_ms()
        frame = page.evaluate(TIMER.replace("ACTION", action), REPEATS)
        busy = (busy_ms() - before) / REPEATS
        print(
            f"  {name:<20} processor {busy:5.1f} ms, clock {statistics.median(frame):5.1f} ms "
            f"(median), 95th percentile {statistics.quantiles(frame, n=20)[-1]:5.1f} ms"
        )
    page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=5000)
    size = parser.parse_args().nodes
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright))
        print(f"Chromium {browser.version}; each action {REPEATS} times")
        for kind, nodes in ("steps", 50), ("steps", size), ("programs", size):
            measure(browser, kind, nodes, folder)


if __name__ == "__main__":
    main()
