"""Reads what a page shows."""


def ids(page, selector=".card"):
    return sorted(page.eval_on_selector_all(selector, "cards => cards.map(card => +card.dataset.node)"))


def selected(page):
    (id,) = ids(page, "[role=treeitem][aria-selected=true]")
    assert page.get_attribute("[role=tree]", "aria-activedescendant") == f"node-{id}"
    return id


def press(page, *keys):
    """The selected node after each key."""
    return [(page.keyboard.press(key), selected(page))[1] for key in keys]


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def pasted(page):
    """What is on the clipboard, as pasting it gives. The box's own value would have lost any carriage return."""
    page.evaluate("""() => document.body.append(Object.assign(document.createElement("textarea"), {
        id: "paste", onpaste({clipboardData}) { this.given = clipboardData.getData("text/plain") }
    }))""")
    page.press("#paste", "ControlOrMeta+v")
    return page.eval_on_selector("#paste", "box => (box.remove(), box.given)")


def highlighted(page, name="in-panel"):
    """Each highlighted text, and whether it is in sight."""
    return page.evaluate(
        """name => [...CSS.highlights.get(name) ?? []].map(range => {
            const {x, y, height} = range.getClientRects()[0];
            return [String(range), document.elementFromPoint(x + 2, y + height / 2)?.contains(range.startContainer)];
        })""",
        name,
    )
