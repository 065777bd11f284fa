// Draws the page that the address names, as in `#instruction=v_add_f32&target=gfx942`, and keeps the reader's place.

// The last pages, by the key of their step in the history. Going back finds one as it was left.
const kept = new Map();
const MOST_KEPT = 20;
let current;

function draw(asked) {
  const kind = ["instruction", ...KINDS.keys(), "search"].find((it) => asked.get(it)?.trim());
  const name = asked.get(kind);
  if (kind === "instruction" && NUMBERS.has(name)) return { title: name, content: instructionPage(name) };
  if (KINDS.has(kind) && topic(kind, name)) return { title: name, content: topicPage(topic(kind, name)) };
  if (kind) return { title: name, query: name, content: searchPage(name) };
  if (asked.has("not-on")) return { title: "Compare GPUs", isComparison: true, content: comparisonPage(findTarget(asked.get("not-on"))) };
  return { content: homePage() };
}

function show(hash = location.hash, page = undefined) {
  const asked = new URLSearchParams(hash.slice(1));
  const [other, unknown] = [findTarget(asked.get("not-on")), ["target", "not-on"].map((it) => asked.get(it)).find((it) => it && !findTarget(it))];
  target = findTarget(asked.get("target"));
  current = page ?? draw(asked);
  current.element ??= tag("div", unknown && tag("p.notice", `No GPU is called “${unknown}”.`), current.content);
  $("main").replaceChildren(current.element);
  // The controls stay in place, and one that already has its value is not touched, so typing in it goes on.
  const values = { "#search": current.query ?? "", "#target": target?.id ?? "", "#having": target?.id ?? "", "#not-on": other?.id ?? "" };
  for (const [selector, value] of Object.entries(values)) {
    if ($(selector).value.trim() !== value.trim()) $(selector).value = value;
  }
  $("#pair").hidden = !current.isComparison;
  $("#home").href = address({});
  $("#compare").href = address({ "not-on": other?.id ?? "" });
  $("#swap").href = address({ target: other?.id ?? "", "not-on": target?.id ?? "" });
  document.title = (current.title ? `${current.title} · ` : "") + "AMD GPU instructions";
}

function arrive() {
  if (current) Object.assign(current, { scroll: scrollY, focus: document.activeElement });
  if (!history.state?.key) history.replaceState({ ...history.state, key: Math.random() }, "");
  const { key, scroll } = history.state;
  show(location.hash, kept.get(key));
  kept.delete(key);
  kept.set(key, current);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  if (current.element.contains(current.focus ?? null)) current.focus.focus({ preventScroll: true });
  scrollTo(0, current.scroll ?? scroll ?? 0);
}

// One search, or one choice of a GPU, is one step of the history, however many keys it takes.
function goFrom(control, hash) {
  history[history.state?.control === control.id ? "replaceState" : "pushState"]({ control: control.id }, "", hash);
  arrive();
}

function offerTargets(select, blank, field) {
  select.append(new Option(blank, ""));
  for (const [label, hasOptions] of [["GPUs", false], ["With options", true]]) {
    const own = INDEX.targets.filter((it) => it.id.includes(":") === hasOptions);
    const option = (it) => new Option(it.id + (it.aliases.length ? ` (${it.aliases.join(", ")})` : ""), it.id);
    select.append(Object.assign(tag("optgroup", own.map(option)), { label }));
  }
  select.onchange = () => {
    const asked = new URLSearchParams(location.hash.slice(1));
    asked.delete("index");
    asked.set(field, select.value);
    goFrom(select, `#${asked}`);
  };
}

offerTargets($("#target"), "All targets", "target");
offerTargets($("#having"), "a GPU", "target");
offerTargets($("#not-on"), "another", "not-on");
$("#search").oninput = (event) => goFrom(event.target, address({ search: event.target.value }));
onkeydown = (event) => {
  const isSearching = event.target === $("#search");
  if (event.key === "Enter" && isSearching && event.target.value && !$("main h1")) $("main a")?.click();
  if (event.key === "/" && !isSearching) {
    event.preventDefault();
    $("#search").select();
  }
};
history.scrollRestoration = "manual";
onpopstate = arrive;
// After a reload, or a visit to another site, only the history still has the place.
onbeforeunload = () => history.replaceState({ ...history.state, scroll: scrollY }, "");
narrow.onchange = () => {
  kept.clear();
  show();
};
arrive();
