// Finds what was meant by the text in the search box.

const SUFFIX = /(_e32|_e64)?(_dpp|_sdwa)?$/;
const mnemonicIn = (word) => [word, word.replace(SUFFIX, "")].find((it) => NUMBERS.has(it));

// `*`, `?` and sets such as `[iu]`, `[0-3]` or `[!f]`, as the command takes them.
function globTest(pattern) {
  const escaped = (text) => text.replace(/[^\w]/g, "\\$&");
  const source = pattern.replace(/\*+|\?|\[([!^]?)([^\]]*)\]|[^]/g, (piece, not, set) => {
    if (set !== undefined) return `[${not && "^"}${set.replace(/(.)-(.)|./g, (it, from, to) => (!to ? escaped(it) : from <= to ? `${escaped(from)}-${escaped(to)}` : ""))}]`;
    return piece[0] === "*" ? ".*" : piece === "?" ? "." : escaped(piece);
  });
  const test = new RegExp(`^${source}$`);
  return (name) => test.test(name.toLowerCase());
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

// Each of these gives `{ mnemonics, topics, gpus }`, whether or not the target has them.

function byPattern(pattern) {
  const fits = globTest(pattern);
  const mnemonics = NAMES.filter(fits);
  if (mnemonics.length) return { mnemonics };
  // Only now do suffixes count, or `v_*32` would find all that have an `_e32` form.
  const suffixes = (name) => instruction(name).suffixes.filter((it) => fits(name + it.name));
  const suffixed = NAMES.filter((name) => suffixes(name).length);
  if (suffixed.length) return { mnemonics: suffixed, exists: (name) => suffixes(name).some(isOn) };
  return { topics: allTopics().filter((it) => it.listed && fits(it.name)), gpus: INDEX.targets.filter((it) => fits(it.id) && !it.id.includes(":")) };
}

function byStatement(text) {
  const words = text.replace(/(\/\/|;).*/, "").match(/[.\w]+/g) ?? [];
  const isOperand = /^\w+[(:]\w/.test(text) && !text.startsWith("gfx");
  const isStatement = isOperand || words.length > 1 && words.some((it, at) => mnemonicIn(it) && (at === 0 || it.includes("_")) || it.startsWith(".amdhsa_"));
  if (!isStatement) return undefined;
  const isWritten = (it) => !["class", "feature", "encoding", "field"].includes(it.kind) && it.name !== "null";
  return {
    mnemonics: unique(words.map(mnemonicIn).filter(Boolean)),
    topics: unique(words.flatMap((word) => allTopics().filter((it) => isWritten(it) && it.spellings.includes(word)))),
    isExact: true,
  };
}

// `rankOf` gives a name's place among the results, from 0 for the very name, or Infinity.
function byRank(rankOf) {
  const best = (items, rank) => items.map((it) => [it, rank(it)]).filter((it) => it[1] < Infinity).sort((one, next) => one[1] - next[1]);
  const least = (spellings) => Math.min(...spellings.map(rankOf));
  // Names such as `vreg96` are so many that only the very name finds one.
  const topicRank = (it) => (it.listed || least(it.spellings) === 0 ? least(it.spellings) : Infinity);
  const lists = {
    mnemonics: best(NAMES, rankOf),
    topics: best(allTopics(), topicRank),
    gpus: best(INDEX.targets.filter((it) => !it.id.includes(":")), (it) => least([it.id, ...it.aliases])),
  };
  const order = ["gpus", "mnemonics", "topics"].sort((one, next) => (lists[one][0]?.[1] ?? 9) - (lists[next][0]?.[1] ?? 9));
  return { ...Object.fromEntries(order.map((key) => [key, lists[key].map((it) => it[0])])), order };
}

function byWords(text) {
  const whole = mnemonicIn(text) ?? text;
  const words = whole.split(/\s+/);
  return byRank((name) => (name === whole ? 0 : name.startsWith(whole) ? 1 : words.every((it) => name.includes(it)) ? 2 : Infinity));
}

function bySpelling(text) {
  const [bare, most] = [text.replace(SUFFIX, "") || text, Math.min(2, text.length / 3)];
  const near = (name) => Math.abs(name.length - bare.length) <= most && distance(bare, name) <= most;
  return byRank((name) => (near(name) ? distance(bare, name) : Infinity));
}

function resultSections({ mnemonics = [], topics = [], gpus = [], order = ["mnemonics", "topics", "gpus"], exists = (name) => isOn(instruction(name)) }) {
  // A name that the target spells otherwise leads to its instruction, so it is found too.
  const here = mnemonics.filter(exists);
  const renamed = mnemonics.filter((name) => target && !exists(name) && shown(instruction(name).other_names).length);
  const elsewhere = mnemonics.filter((name) => !here.includes(name) && !renamed.includes(name));
  const topicRow = (it) => [link(it.kind, it.name), tag("span.dim", KINDS.get(it.kind).noun),
    [prose(it.summary), !isOn(it) ? tag("span.dim", ` (only ${summary(it.targets)})`) : it.users && tag("span.dim", ` (${counted(usersOf(it).length, "instruction")})`)]];
  const gpuRow = (it) => [anchor({ target: it.id }, tag("code", it.id)),
    [it.aliases.length && `${it.aliases.join(", ")}: `, "its instructions, or ", anchor({ target: it.id, "not-on": "" }, "compare it with another")]];
  const renamedRow = (name) => [link("instruction", name), ["is ", link("instruction", shown(instruction(name).other_names)[0].name)]];
  const sections = {
    mnemonics: [
      here.length && tag("section.found", heading("Instructions" + place(), here), instructionTable(here)),
      renamed.length && [heading("Spelt otherwise" + place(), renamed), table(null, renamed.map(renamedRow))],
    ],
    topics: topics.length && [heading("Other names", topics), table(null, topics.map(topicRow))],
    gpus: gpus.length && [heading("GPUs", gpus), table(null, gpus.map(gpuRow))],
  };
  const rest = elsewhere.length && [heading("On other targets", elsewhere), names("instruction", elsewhere)];
  return [order.map((key) => sections[key]), rest].flat(Infinity).filter(Boolean);
}

function searchPage(query) {
  const text = query.trim().toLowerCase();
  const isPattern = /[*?[]/.test(text);
  const found = byStatement(text) ?? (isPattern ? byPattern(text) : byWords(text));
  const sections = resultSections(found);
  const isDescribed = (it) => isOn(it) && !found.mnemonics.includes(it.name) && text.split(/\s+/).every((word) => descriptionOf(it).toLowerCase().includes(word));
  const described = isPattern || found.isExact || text.length < 4 ? [] : NAMES.filter((name) => isDescribed(instruction(name)));
  if (found.topics?.length === 1 && !found.mnemonics?.length && !found.gpus?.length) sections.splice(0, Infinity, topicPage(found.topics[0]));
  if (described.length) sections.push(heading("Described with these words", described), instructionTable(described));
  if (sections.length) return sections;
  const near = isPattern ? [] : resultSections(bySpelling(text));
  return [tag("p", `Nothing matches “${query}”.`, near.length && " These are spelt nearly so:"), near];
}
