// Small builders. Text only ever becomes a text node, so nothing that a model wrote is read as HTML.

const byId = (id) => document.getElementById(id);

/** `element("p.note", "text", child)`. Children that are null, undefined or false are left out. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  return fill(made, ...children);
}

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) parent.append(child);
  return parent;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(byId("icons").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return fill(made, ...children);
}

const icon = (name) => shape("svg", { class: "icon", "aria-hidden": true }, shape("use", { href: `#icon-${name}` }));
const button = (name, onclick, ...children) => Object.assign(element(name, ...children), { onclick });
const facts = (rows) => rows.filter(Boolean).flatMap(([name, value]) => [element("dt", name), element("dd", value)]);

/** A titled part of a panel. `title` may be a list of the title and the buttons that stand beside it. */
function section(title, ...body) {
  const [name, ...buttons] = [title].flat();
  return element("div.part", element("div.bar", element("h3", name), buttons), body);
}

/** A `details` whose body is made when it is first opened. */
function folded(classes, heading, body, open = false) {
  const details = element(`details${classes}`, element("summary", heading), open && body());
  if (!open)
    details.addEventListener("toggle", () => details.append(...element("div", body()).childNodes), { once: true });
  return Object.assign(details, { open });
}

const clip = (text, length) =>
  text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const count = new Intl.NumberFormat("en").format;
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(share * 100)}%`;
const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

/** An objective, which may be on any scale. */
function figure(value, maximumSignificantDigits = 6) {
  const extreme = value && (Math.abs(value) >= 1e9 || Math.abs(value) < 1e-4);
  return value.toLocaleString("en", { maximumSignificantDigits, notation: extreme ? "scientific" : "standard" });
}

function dollars(usd) {
  if (usd == null) return "unknown";
  return `$${usd && usd < 0.1 ? usd.toLocaleString("en", { maximumSignificantDigits: 3 }) : usd.toFixed(2)}`;
}

/** From red at 0 through yellow to teal at 1. */
const hue = (score) => Math.round(score < 0.5 ? 6 + score * 80 : 46 + (score - 0.5) * 240);

function scoreTag(score) {
  if (score == null) return element("span.score.unscored", "unscored");
  const tag = element("span.score", score.toFixed(2));
  tag.style.setProperty("--hue", hue(score));
  return tag;
}
