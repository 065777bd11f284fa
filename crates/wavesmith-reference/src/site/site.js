// Draws the page that the address names, as in `#instruction=v_add_f32&target=gfx942`.
"use strict";

const $ = (selector) => document.querySelector(selector);
const narrow = matchMedia("(max-width: 40rem)");
const unique = (items) => [...new Set(items)];
const TARGETS = new Map(INDEX.targets.map((it) => [it.id, it]));
const NAMES = Object.keys(INDEX.instructions);
const KINDS = { class: "Operand classes", modifier: "Modifiers", encoding: "Encodings", feature: "Features" };
let target;

// ---- Data. An instruction has the fields of `wavesmith isa --format json`, but for three things:
// targets read `gfx8|[2, 3]`, `@` stands for the mnemonic, and the opcode field has no value.

const unpacked = [];
function part(number) {
  const packed = PARTS[number];
  if (!Array.isArray(packed)) return packed;
  const [keys, ...items] = packed;
  return (unpacked[number] ??= keys
    ? Object.fromEntries(PARTS[keys].split(" ").map((key, at) => [key, part(items[at])]))
    : items.map(part));
}
const instruction = (name) => part(INDEX.instructions[name]);
const sets = new Map();
const groupsOf = (targets) => sets.get(targets) ?? sets.set(targets, JSON.parse(targets.split("|")[1])).get(targets);
const summary = (targets) => targets.split("|")[0];
const isOn = (it, other = target) => !other || groupsOf(it.targets).includes(other.group);
const isUsual = (it) => INDEX.targets.some((other) => !other.id.includes(":") && isOn(it, other));

// ---- Pieces of pages. Text only ever enters as text nodes.

function tag(name, ...children) {
  const [kind, ...classes] = name.split(".");
  const element = document.createElement(kind);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}
const joined = (items, separator = ", ") => items.flatMap((it, at) => (at ? [separator, it] : [it]));
const address = (fields) => "#" + new URLSearchParams({ ...(target && { target: target.id }), ...fields });
function link(kind, name, text = name) {
  return Object.assign(tag("a", tag("code", text)), { href: address({ [kind]: name }), title: INDEX.topics[kind]?.[name].summary ?? "" });
}
const facts = (...rows) => tag("dl", rows.filter(([, it]) => it.length).map(([name, it]) => [tag("dt", name), tag("dd", it)]));
const table = (heads, rows) => rows.length && tag("table", heads && tag("tr", heads.map((it) => tag("th", it))),
  rows.map((row) => tag("tr", row.map((it) => tag("td", it)))));
const names = (kind, list) => tag(kind === "instruction" ? "ul.names" : "ul.names.short", list.map((it) => tag("li", link(kind, it))));
const heading = (title, list) => tag("h2", title, tag("span.dim", ` ${list.length}`));
const section = (title, kind, list) => list.length && [heading(title, list), names(kind, list)];
const spelt = (it) => [link("modifier", it.name), it.values.length && tag("code", ":" + it.values.join("|"))];
const place = () => (target ? ` on ${target.id}` : "");

function drawing(form) {
  const [owners, perRow] = [[], narrow.matches ? 16 : 32];
  for (const field of form.fields) {
    let at = 0;
    const value = field.kind === "opcode" ? form.opcode : field.value;
    for (const [high, low] of [...field.bits].reverse()) {
      for (let bit = low; bit <= high; bit++, at++) owners[bit] = { field, digit: value === null ? "" : `${(value >>> at) & 1}` };
    }
  }
  return Array.from({ length: form.size / 4 }, (_, word) => {
    const cells = [];
    for (let bit = 32 * word + 31; bit >= 32 * word; bit--) {
      if (cells.at(-1)?.field !== owners[bit].field || (bit + 1) % perRow === 0) cells.push({ field: owners[bit].field, bits: [] });
      cells.at(-1).bits.push(bit);
    }
    return tag("div.word", cells.map(({ field, bits }) => {
      const name = field.name === "reserved" || (field.name === "encoding" && bits.length < 4) ? "" : field.name;
      const isTall = name.length > bits.length * (narrow.matches ? 2.5 : 3) - 1;
      const cell = tag(`div.cell.${field.kind}${isTall ? ".tall" : ""}`,
        tag("div.ends", unique([bits[0], bits.at(-1)]).map((it) => tag("span", `${it}`))),
        tag("div.box", tag("span.name", name), tag("div.digits", bits.map((it) => tag("span", owners[it].digit)))));
      cell.style.gridColumn = `span ${bits.length}`;
      cell.title = `${field.name}: ${field.bits.map((run) => unique(run).join(":")).join(", ")}`;
      return cell;
    }));
  });
}

function takes(operand) {
  const inWords = (list) => list.map((it) => INDEX.accepts[it] ?? it);
  const hasSizes = operand.bits.length > 1 || operand.class.endsWith("mask");
  return joined([
    [...inWords(operand.accepts), ...operand.words].join(", "), operand.range?.join(".."),
    hasSizes && `${operand.bits.join(", ")} bits`, ...inWords(operand.limits),
    joined(operand.modifiers.map((it) => link("modifier", it))),
  ].filter((it) => it?.length), "; ");
}

function formCard(name, form, isOpen) {
  const [before, after] = form.syntax.replace("@", name).split(name + form.suffix);
  const opcode = form.fields.some((it) => it.kind === "opcode") ? `, opcode 0x${form.opcode.toString(16)}` : "";
  const card = tag("details", tag("summary", tag("span.syntax", before, tag("b", name + form.suffix), after),
    tag("span.dim", `${form.encoding}${opcode} · ${summary(form.targets)}`)));
  card.open = isOpen;
  card.append(tag("div",
    drawing(form),
    table(["operand", "class", "access", "takes"], form.operands.map((it) => [tag("code", it.name), link("class", it.class), it.access, takes(it)])),
    facts(
      ["modifiers", joined(form.modifiers.map(spelt))],
      ["implicit", joined(form.implicit.map((it) => [tag("code", it.name), ` (${it.access})`]))],
      ["encoding", [joined(form.encoding.split("+").map((it) => link("encoding", it)), " + "), `, ${form.size} bytes`]],
      ["needs", joined(form.features.map((it) => link("feature", it)))],
      ["example", [tag("code", form.example.replaceAll("@", name)), tag("br"), tag("code.dim", form.words.join(" "))]])));
  return card;
}

// ---- Pages

function instructionPage(name) {
  const it = instruction(name);
  const related = (list) => list.filter((other) => isOn(other)).map((other) => tag("div", link("instruction", other.name), ` on ${summary(other.targets)}`));
  const order = unique(it.forms.map((form) => form.suffix + form.encoding));
  const rank = (form) => order.indexOf(form.suffix + form.encoding);
  const forms = it.forms.filter((form) => (target ? isOn(form) : isUsual(form) || !isUsual(it))).sort((one, other) => rank(one) - rank(other));
  const stem = name.replace(/_[^_]*\d[^_]*$/, "");
  const kin = NAMES.filter((other) => other !== name && other.replace(/_[^_]*\d[^_]*$/, "") === stem && isOn(instruction(other)));
  return [
    tag("h1", tag("code", name)), tag("p.dim", it.summary),
    facts(["targets", summary(it.targets)], ["alias of", related(it.alias_of)], ["aliases", related(it.aliases)]),
    !isOn(it) && tag("p", `${target.id} does not have this instruction.`),
    forms.length && heading("Forms" + place(), forms),
    !target && it.forms.length > Math.min(4, forms.length) && tag("p.dim", "Choose a target above to see only its forms",
      it.forms.length > forms.length ? ", or the ones for another wave size or for register halves." : "."),
    forms.map((form, at) => formCard(name, form, target || forms.length <= 4 || at === 0)),
    section("Related", "instruction", kin),
  ];
}

// For each kind of page, the parts of a form that make it a user of `name`.
const USES = {
  class: (form, name) => form.operands.filter((it) => it.class === name),
  modifier: (form, name) => [...form.modifiers.filter((it) => it.name === name || it.group === name),
    ...form.operands.filter((it) => it.modifiers.includes(name))],
  encoding: (form, name) => form.encoding.split("+").filter((it) => it === name),
  feature: (form, name) => form.features.filter((it) => it === name),
};

function topicPage(kind, name) {
  const [topic, hits, rows] = [INDEX.topics[kind][name], new Set(), []];
  for (const user of NAMES) {
    const encodings = new Set();
    for (const form of instruction(user).forms) {
      const own = USES[kind](form, name);
      if (!own.length || !isOn(form)) continue;
      own.forEach((it) => hits.add(it));
      encodings.add(form.encoding);
    }
    if (encodings.size) rows.push([link("instruction", user), tag("span.dim", [...encodings].join(", "))]);
  }
  const all = (pick) => unique([...hits].flatMap((it) => pick(it) ?? []));
  const modifiers = all((it) => it.values && it.name).map((own) => ({ name: own, values: all((it) => (it.name === own ? it.values : [])) }));
  return [
    tag("h1", tag("code", name), tag("span.dim", ` ${kind === "class" ? "operand class" : kind}`)), tag("p", topic.summary),
    facts(["targets", topic.targets],
      ["takes", kind === "class" ? [...all((it) => it.accepts).map((it) => INDEX.accepts[it] ?? it), ...all((it) => it.words)].join(", ") : ""],
      ["written", joined(modifiers.map(spelt))]),
    heading("Instructions" + place(), rows), table(null, rows),
  ];
}

function distance(one, other) {
  let row = Array.from({ length: other.length + 1 }, (_, at) => at);
  for (const letter of one) {
    const next = [row[0] + 1];
    for (let at = 0; at < other.length; at++) next.push(Math.min(row[at] + (letter !== other[at]), row[at + 1] + 1, next[at] + 1));
    row = next;
  }
  return row.at(-1);
}

function searchPage(query) {
  const text = query.trim().toLowerCase().replace(/(_e32|_e64)?(_dpp|_sdwa)?$/, "") || query;
  const pattern = (word) => word.replace(/[^\w*?]/g, "\\$&").replace(/\*+/g, ".*").replaceAll("?", ".");
  const tests = text.split(/\s+/).map((word) => new RegExp(/[*?]/.test(word) ? `^${pattern(word)}$` : pattern(word)));
  // `vreg96` finds `vreg_b96`.
  const isMatch = (name) => tests.every((it) => it.test(name)) || name.replace(/_[a-z]+(?=\d)/, "") === text;
  const lists = [["instruction", "Instructions" + place(), NAMES.filter((it) => isOn(instruction(it)))],
    ...Object.entries(KINDS).map(([kind, title]) => [kind, title, Object.keys(INDEX.topics[kind])])];
  const results = (test, rank) => lists.map(([kind, title, all]) => [title, kind, all.filter(test).sort((one, other) => rank(one) - rank(other))])
    .filter((it) => it[2].length).sort((one, other) => rank(one[2][0]) - rank(other[2][0])).map((it) => section(...it));
  const found = results(isMatch, (name) => (name === text ? 0 : name.startsWith(text) ? 1 : 2));
  if (found.length) return found;
  const elsewhere = section("On other targets", "instruction", NAMES.filter(isMatch));
  const near = results((name) => distance(text, name) <= Math.min(2, text.length / 3), (name) => distance(text, name));
  return [tag("p", `Nothing${place()} matches “${query}”.`, near.length && " These are spelt nearly so:"), near, elsewhere];
}

function targetChoice(select, blank, chosen) {
  select.replaceChildren(new Option(blank, ""));
  for (const [label, hasOptions] of [["GPUs", false], ["With options", true]]) {
    const own = INDEX.targets.filter((it) => it.id.includes(":") === hasOptions);
    const option = (it) => new Option(it.id + (it.aliases.length ? ` (${it.aliases.join(", ")})` : ""), it.id);
    select.append(Object.assign(tag("optgroup", own.map(option)), { label }));
  }
  select.value = chosen?.id ?? "";
  return select;
}

function homePage(other) {
  const own = NAMES.filter((it) => isOn(instruction(it)) && !(other && isOn(instruction(it), other)));
  const lacking = targetChoice(Object.assign(tag("select"), { id: "not-on", ariaLabel: "Not on" }), "choose a GPU", other);
  lacking.onchange = () => (location.hash = address({ "not-on": lacking.value }));
  const prefix = (name) => name.split("_")[0] + "_*";
  const lists = unique(own.map(prefix)).map((title) => [title, own.filter((it) => prefix(it) === title)]);
  const few = lists.filter(([, list]) => list.length < 10).flatMap(([, list]) => list);
  const shelves = [...lists.filter(([, list]) => list.length >= 10), ...(few.length ? [["others", few]] : [])];
  const shelf = ([title, list]) => Object.assign(tag("details", tag("summary", tag("code", title), ` · ${list.length}`), names("instruction", list)), { open: !!other });
  return [
    tag("h1", "Instruction reference"),
    tag("p.dim", `From the tables that Wavesmith ${INDEX.version} assembles with. Press / to search, and Enter for the first result.`),
    target && tag("p", `Show what ${target.id} has and this lacks: `, lacking),
    heading(`Mnemonics${place()}${other ? `, not on ${other.id}` : ""}`, own), shelves.map(shelf),
    !other && Object.entries(KINDS).map(([kind, title]) => section(title, kind, Object.keys(INDEX.topics[kind]))),
  ];
}

function show(hash = location.hash) {
  const asked = new URLSearchParams(hash.slice(1));
  target = TARGETS.get(asked.get("target"));
  const kind = ["instruction", ...Object.keys(KINDS), "search"].find((it) => asked.get(it));
  const name = asked.get(kind);
  const isKnown = Object.hasOwn(kind === "instruction" ? INDEX.instructions : INDEX.topics[kind] ?? {}, name);
  const page = !kind ? homePage(target && TARGETS.get(asked.get("not-on")))
    : !isKnown ? searchPage(name) : kind === "instruction" ? instructionPage(name) : topicPage(kind, name);
  $("main").replaceChildren(tag("div", page));
  $("#search").value = kind && !isKnown ? name : "";
  $("#target").value = target?.id ?? "";
  $("#home").href = address({});
  document.title = (kind ? `${name} · ` : "") + "AMD GPU instructions";
}

targetChoice($("#target"), "All targets").onchange = (event) => {
  const asked = new URLSearchParams(location.hash.slice(1));
  asked.set("target", event.target.value);
  location.hash = asked;
};
$("#search").oninput = (event) => {
  // One search is one step of the history, however many keys it takes.
  const next = address({ search: event.target.value });
  history[location.hash.includes("search=") ? "replaceState" : "pushState"](null, "", next);
  show();
};
onkeydown = (event) => {
  const isSearching = event.target === $("#search");
  if (event.key === "Enter" && isSearching && event.target.value) $("main a")?.click();
  if (event.key === "/" && !isSearching) {
    event.preventDefault();
    $("#search").select();
  }
};
onhashchange = () => {
  show();
  scrollTo(0, 0);
};
narrow.onchange = () => show();
show();
