// Reads data.js. An entry has the fields of `wavesmith isa --format json`, but for three things: targets
// read `gfx8|[2,3]`, `@` stands for the mnemonic, and the opcode field has no value.
"use strict";

const unique = (items) => [...new Set(items)];
const NAMES = INDEX.names;
const NUMBERS = new Map(NAMES.map((name, at) => [name, at]));
const KINDS = new Map(INDEX.kinds.map((it) => [it.name, it]));
const USUAL_GROUPS = unique(INDEX.targets.filter((it) => !it.id.includes(":")).map((it) => it.group));
// The target that the address names, if any.
let target;

const unpacked = [];
function part(number) {
  const packed = PARTS[number];
  if (!Array.isArray(packed)) return packed;
  const [keys, ...items] = packed;
  return (unpacked[number] ??= keys
    ? Object.fromEntries(PARTS[keys].split(" ").map((key, at) => [key, part(items[at])]))
    : items.map(part));
}
const instruction = (name) => part(INDEX.instructions[NUMBERS.get(name)]);
const topic = (kind, name) => (Object.hasOwn(INDEX.topics[kind], name) ? part(INDEX.topics[kind][name]) : undefined);
const topicsOf = (kind) => Object.values(INDEX.topics[kind]).map(part);
const allTopics = () => [...KINDS.keys()].flatMap(topicsOf);

const sets = new Map();
const groupsOf = (targets) => sets.get(targets) ?? sets.set(targets, JSON.parse(targets.split("|")[1])).get(targets);
const summary = (targets) => targets.split("|")[0];
const isUsual = (it) => groupsOf(it.targets).some((group) => USUAL_GROUPS.includes(group));
// With no target chosen, the command answers for every GPU with its usual options, and so does this.
const isOn = (it) => (target ? groupsOf(it.targets).includes(target.group) : isUsual(it));
const shown = (list) => list.filter(isOn);

// Takes a GPU's other names too, and passes over the options that change no instruction, such as `xnack-`.
function findTarget(written) {
  const [name, ...options] = (written ?? "").toLowerCase().replaceAll(" ", "+").split(":");
  const own = INDEX.targets.filter((it) => it.id.split(":")[0] === name || it.aliases.includes(name));
  const fitting = own.filter((it) => it.id.split(":").slice(1).every((option) => options.includes(option)));
  return fitting.sort((one, other) => other.id.length - one.id.length)[0];
}

function usersOf(it) {
  const numbers = shown(it.users ?? []).flatMap(({ steps }) => {
    let number = 0;
    return JSON.parse(steps).map((step) => (number += step));
  });
  return numbers.sort((one, other) => one - other).map((number) => NAMES[number]);
}

function gapsTo(other) {
  const isAsked = (it) => groupsOf(it.having).includes(target.group) && groupsOf(it.lacking).includes(other.group);
  return part(INDEX.differences).filter(isAsked).flatMap((it) => it.gaps).sort((one, next) => (one.name > next.name) - (one.name < next.name));
}
