// The pieces of pages. Text only ever enters as text nodes.

const $ = (selector) => document.querySelector(selector);
const narrow = matchMedia("(max-width: 40rem)");

function tag(name, ...children) {
  const [kind, ...classes] = name.split(".");
  const element = document.createElement(kind);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}
const joined = (items, separator = ", ") => items.flatMap((it, at) => (at ? [separator, it] : [it]));
// A bare `#` would have the browser scroll before the page's place is noted.
const address = (fields) => "#" + (`${new URLSearchParams({ ...(target && { target: target.id }), ...fields })}` || "index");
const anchor = (fields, ...children) => Object.assign(tag("a", children), { href: address(fields) });
function link(kind, name) {
  const title = kind === "instruction" ? "" : topic(kind, name)?.summary;
  return title === undefined ? tag("code", name) : Object.assign(anchor({ [kind]: name }, tag("code", name)), { title });
}
// For a name whose kind the data does not give, or a series such as `mrt0..7`.
function topicLink(name, kinds) {
  const first = name.toLowerCase().split("..")[0];
  const found = kinds.flatMap(topicsOf).find((it) => it.spellings.includes(first));
  return found ? anchor({ [found.kind]: found.name }, tag("code", name)) : tag("code", name);
}
const WORD_KINDS = ["value", "counter", "register", "message"];
const prose = (text) => text.split("`").map((piece, at) => (at % 2 ? tag("code", piece) : piece));
const facts = (...rows) => tag("dl", rows.filter(([, it]) => it?.length).map(([name, it]) => [tag("dt", name), tag("dd", it)]));
const table = (heads, rows) => rows.length && tag("table", heads && tag("tr", heads.map((it) => tag("th", it))),
  rows.map((row) => tag("tr", row.map((it) => tag("td", it)))));
const names = (kind, list) => tag(list.some((it) => it.length > 20) ? "ul.names" : "ul.names.short", list.map((it) => tag("li", link(kind, it))));
const heading = (title, list) => tag("h2", title, tag("span.dim", ` ${list.length}`));
const place = () => (target ? ` on ${target.id}` : "");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
// Says where something holds, unless that is wherever `whole` does or one target is chosen.
const where = (it, whole) => !target && it.targets !== whole.targets && tag("span.dim", ` (${summary(it.targets)})`);
const spelt = (it) => [link("modifier", it.name), it.values.length && [":", joined(it.values.map((value) => topicLink(value, ["value"])), "|")]];

function shelf(title, content, isOpen) {
  return Object.assign(tag("details", tag("summary", title), content), { open: !!isOpen });
}

const descriptionOf = (it) => (target && shown(it.meanings)[0]?.description) || it.description;
const instructionTable = (list) => table(null, list.map((name) => [link("instruction", name), prose(descriptionOf(instruction(name)).match(/.{28,}?\.(?= |$)|.*/)[0])]));
