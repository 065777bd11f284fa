// The pages of an instruction, a topic, a comparison and the index.

const inWords = (list) => list.map((it) => INDEX.accepts[it] ?? it);

function takes(operand) {
  const hasSizes = operand.bits.length > 1 || operand.class.endsWith("mask");
  return joined([
    joined([...inWords(operand.accepts), ...operand.words.map((it) => topicLink(it, WORD_KINDS))]),
    operand.range?.join(".."), hasSizes && `${operand.bits.join(", ")} bits`, operand.bits_with_tfe && `${operand.bits_with_tfe} bits with tfe`,
    ...inWords(operand.limits), joined(operand.modifiers.map((it) => link("modifier", it))),
  ].filter((it) => it?.length), "; ");
}

function formCard(name, form, isOpen) {
  const [before, after] = form.syntax.replace("@", name).split(name + form.suffix);
  const opcode = form.fields.some((it) => it.kind === "opcode") ? `, opcode 0x${form.opcode.toString(16)}` : "";
  const title = [tag("span.syntax", before, tag("b", name + form.suffix), after), tag("span.dim", `${form.encoding}${opcode} · ${summary(form.targets)}`)];
  return shelf(title, tag("div",
    bitFields(form),
    table(["operand", "class", "access", "takes"], form.operands.map((it) => [tag("code", it.name), link("class", it.class), it.access, takes(it)])),
    facts(
      ["modifiers", joined(form.modifiers.map(spelt))],
      ["implicit", joined(form.implicit.map((it) => [tag("code", it.name), ` (${it.access})`]))],
      ["raises", joined(form.counters.map((it) => link("counter", it)))],
      ["encoding", [joined(form.encoding.split("+").map((it) => link("encoding", it)), " + "), `, ${form.size} bytes`]],
      ["needs", joined(form.features.map((it) => link("feature", it)))],
      ["example", [tag("code", form.example.replaceAll("@", name)), tag("br"), tag("code.dim", form.words.join(" "))]])), isOpen);
}

// The rows for an instruction's or a topic's notes, and for `others` that differ from its description.
function noteRows(it, others = []) {
  const notes = [...others, ...it.notes];
  const line = (note) => tag("div", note.targets !== it.targets && !(note.kind === "offset" && target && isOn(note)) && tag("b", `On ${summary(note.targets)}: `), prose(note.text));
  const own = (kind) => [kind, notes.filter((note) => note.kind === kind && isOn(note)).map(line)];
  return [own("note"), own("offset"), own("differs"), ["elsewhere", target ? notes.filter((note) => !isOn(note)).map(line) : []]];
}

function operationRows(it) {
  const lines = (pick, draw) => {
    const own = shown(it.meanings);
    return unique(own.flatMap(pick)).filter(Boolean).map((line) => {
      const having = own.filter((meaning) => pick(meaning).includes(line));
      return tag("div", draw(line), having.length < own.length && tag("span.dim", ` (${having.map((it) => summary(it.targets)).join(", ")})`));
    });
  };
  return [
    ["operation", lines((it) => [it.operation], (it) => tag("code.operation", it))],
    ["where", [...lines((it) => [it.letters.join(", ")], prose), ...lines((it) => it.functions, prose)]],
  ];
}

function instructionPage(written) {
  const asked = instruction(written);
  // What the target calls it, or what it is an alias of wherever it exists.
  const other = target ? shown([...asked.other_names, ...asked.alias_of])[0] : !asked.forms.length && asked.alias_of.at(-1);
  const it = other ? instruction(other.name) : asked;
  const related = (list) => list.map((other) => tag("div", link("instruction", other.name), ` on ${summary(other.targets)}`));
  const order = unique(it.forms.map((form) => form.suffix + form.encoding));
  const rank = (form) => order.indexOf(form.suffix + form.encoding);
  const forms = (target || isUsual(it) ? shown(it.forms) : [...it.forms]).sort((one, other) => rank(one) - rank(other));
  const stem = (name) => name.replace(/_[^_]*\d[^_]*$/, "");
  const kin = NAMES.filter((name) => name !== it.name && stem(name) === stem(it.name) && isOn(instruction(name)));
  const description = descriptionOf(it);
  const differing = it.meanings.filter((meaning) => meaning.description !== description && isUsual(meaning));
  const matrices = shown(it.matrices);
  return [
    tag("h1", tag("code", it.name)),
    other && tag("p.notice", tag("code", written), isOn(asked) ? " is another name for this instruction" : " is spelt so", place(), "."),
    target && !isOn(it) && tag("p.notice", `${target.id} does not have this instruction. `, anchor({ target: "", instruction: it.name }, "Show it for all targets"), "."),
    tag("p.description", prose(description)),
    facts(...operationRows(it), ...noteRows(it, differing.map(({ description, targets }) => ({ kind: "differs", text: description, targets }))),
      ["kind", it.summary], ["targets", summary(it.targets)],
      ["alias of", related(shown(it.alias_of))], ["aliases", related(shown(it.aliases))], ["called", related(it.other_names)]),
    matrices.length && [
      tag("h2", "Layout" + place()),
      tag("p.dim", "Each cell is an element, and its number is the lane that holds it. Each strip has one colour for its register, and is labelled with how far "
        + "that lies past the operand's first, and with the element's bits there."),
      matrices.map((matrix, at) => matrixPictures(matrix, it, at === matrices.length - 1)),
    ],
    forms.length && heading("Forms" + place(), forms),
    !target && it.forms.length > Math.min(4, forms.length) && tag("p.dim", "Choose a target above to see only its forms",
      it.forms.length > forms.length ? ", or the ones for another wave size or for register halves." : "."),
    forms.map((form, at) => formCard(it.name, form, target || forms.length <= 4 || at === 0)),
    kin.length && [heading("Related", kin), names("instruction", kin)],
  ];
}

function topicPage(it) {
  const [users, members] = [usersOf(it), shown(it.members)];
  const values = shown(it.values).map((value) => [it.kind === "class" ? inWords([value.name]) : tag("code", value.name), where(value, it)]);
  const factRows = unique(it.facts.map((fact) => fact.name)).map((name) => [name,
    shown(it.facts).filter((fact) => fact.name === name).map((fact) => tag("div", tag("code", fact.value), where(fact, it)))]);
  return [
    tag("h1", tag("code", it.name), tag("span.dim", ` ${KINDS.get(it.kind).noun}`)),
    target && !isOn(it) && tag("p.notice", `${target.id} does not have this. `, anchor({ target: "", [it.kind]: it.name }, "Show it for all targets"), "."),
    tag("p.description", prose(it.summary)),
    facts(["targets", summary(it.targets)], ["part of", joined(it.part_of.map((name) => topicLink(name, ["list", "class", "modifier", "register"])))],
      ...factRows, ...noteRows(it), [it.kind === "class" ? "takes" : "written", joined(values)]),
    table(null, members.map((member) => [link(member.kind, member.name), tag("span.dim", member.fact), [prose(member.summary), where(member, it)]])),
    it.users && tag("section.users", heading((it.raised ? "Instructions that raise it" : "Instructions") + place(), users), instructionTable(users)),
  ];
}

function comparisonPage(other) {
  if (!target || !other) return tag("p.dim", "Choose two GPUs, to see the instructions, forms, modifiers and features that only the first has.");
  const gaps = gapsTo(other);
  const otherName = (kind, name) => anchor({ target: other.id, [kind]: name }, tag("code", name));
  const gathered = (kind, own) => unique(own.map((it) => it.detail)).map((detail) => {
    const list = own.filter((it) => it.detail === detail).map((it) => it.name);
    return shelf([kind === "modifier" ? link(kind, detail) : tag("code", detail), ` · ${list.length}`], names("instruction", list), list.length <= 40);
  });
  const withDetail = (own) => table(null, own.map((it) => [link("instruction", it.name), tag("code", it.detail)]));
  const DRAW = {
    instruction: (own) => instructionTable(own.map((it) => it.name)),
    name: (own) => table(null, own.map((it) => [link("instruction", it.name), otherName("instruction", it.detail)])),
    operands: withDetail,
    encoding: (own) => gathered("encoding", own),
    form: withDetail,
    "instruction-modifier": (own) => gathered("modifier", own),
    modifier: (own) => table(null, own.map((it) => [link("modifier", it.name), it.detail ? otherName("modifier", it.detail) : prose(topic("modifier", it.name).summary)])),
    feature: (own) => table(null, own.map((it) => [link("feature", it.name), topic("feature", it.name).summary])),
  };
  const sections = Object.entries(INDEX.sections).sort((one, next) => one[1].order - next[1].order).map(([lacks, { title }]) => {
    const own = gaps.filter((it) => it.lacks === lacks);
    return own.length && shelf([tag("b", title), ` · ${own.length}`], DRAW[lacks](own), own.length <= 150);
  });
  return [tag("h1", `What ${target.id} has, and ${other.id} does not`), gaps.length ? sections : tag("p", "Nothing.")];
}

function homePage() {
  const own = NAMES.filter((it) => isOn(instruction(it)));
  const prefix = (name) => name.split("_")[0] + "_*";
  const lists = unique(own.map(prefix)).map((title) => [title, own.filter((it) => prefix(it) === title)]);
  const few = lists.filter(([, list]) => list.length < 10).flatMap(([, list]) => list);
  const shelves = [...lists.filter(([, list]) => list.length >= 10), ...(few.length ? [["others", few]] : [])];
  const topicShelf = ({ name, title }) => {
    const list = shown(topicsOf(name)).filter((it) => it.listed).map((it) => it.name);
    return shelf([title, ` · ${list.length}`], names(name, list), name === "list");
  };
  return [
    tag("h1", "Instruction reference" + (target ? ` for ${target.id}` : "")),
    tag("p.dim", `From the tables that Wavesmith ${INDEX.version} assembles with. Search for a name, a pattern or a few words, or paste a statement. `,
      "Press / to search, and Enter for the first result."),
    tag("p", anchor({ "not-on": "" }, target ? `Compare ${target.id} with another GPU` : "Compare two GPUs")),
    heading("Mnemonics" + place(), own), shelves.map(([title, list]) => shelf([tag("code", title), ` · ${list.length}`], names("instruction", list))),
    tag("h2", "Other names" + place()), INDEX.kinds.map(topicShelf),
  ];
}
