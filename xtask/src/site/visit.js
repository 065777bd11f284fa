// Uses the site as a reader does, in a frame, and sends its verdict to the page around that.

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((it) => it.textContent);
const errors = [];
// The page that is shown, where that is not the address.
let at;
addEventListener("error", (event) => errors.push(event.message));

function expect(what, found, wanted = true) {
  if (errors.length) throw new Error(`${at ?? location.hash}: ${errors[0]}`);
  const [one, other] = [found, wanted].map((it) => `${JSON.stringify(it)}`);
  let same = 0;
  while (same < one.length && one[same] === other[same]) same++;
  const near = (text) => text.substr(Math.max(0, same - 60), 200);
  if (one !== other) throw new Error(`${at ?? location.hash}: ${what}: ${near(one)}, not ${near(other)}`);
}
const fits = () => expect("fits the window", document.documentElement.scrollWidth <= innerWidth);

async function go(action) {
  const arrival = new Promise((done) => addEventListener("hashchange", done, { once: true }));
  action();
  await arrival;
  fits();
}
const named = (text) => all("main a").find((it) => it.textContent === text);
const follow = (text) => go(() => named(text).click());
const choose = (selector, value) => Object.assign($(selector), { value }).dispatchEvent(new Event("change"));
function search(value) {
  Object.assign($("#search"), { value }).dispatchEvent(new Event("input"));
  fits();
  return texts("main td:first-child");
}

async function searching() {
  expect("a pattern", search("ds_load*_b96"), ["ds_load_b96", "ds_load_tr6_b96"]);
  expect("two words", search("mfma xf32").every((it) => it.includes("xf32")) && all("main a").length > 1);
  expect("a near miss", search("v_add_f3w").includes("v_add_f32"));
  expect("a size for a class", search("vreg96").includes("buffer_load_dwordx3") && texts("h1"), ["vreg96 operand class"]);
  expect("a value", search("UNUSED_PAD").includes("v_mov_b32") && texts("h1"), ["UNUSED_PAD value"]);
  expect("a GPU and its family", search("gfx950"), ["gfx950", "gfx950"]);
  expect("another name of a GPU", search("Fiji"), ["gfx803"]);
  expect("a statement", search("loop: global_load_dword v0, v[2:3], off offset:16 sc1 // nt"), ["global_load_dword", "offset", "sc1"]);
  expect("words of a description", search("cube map").includes("v_cubeid_f32"));
  expect("markup is text", [search("<img src=x>(["), all("img")], [[], []]);
  expect("odd sets", ["[", "[]", "[z-a]", "[!]x", "[\\]"].flatMap(search), []);
  expect("a name of Object", search("constructor"), []);
  expect("the exact name comes first", search("V_ADD_F32_e64")[0], "v_add_f32");
  await go(() => $("#search").dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true })));
  expect("the heading", texts("h1"), ["v_add_f32"]);
}

async function namesOfOtherGpus() {
  for (const [hash, title] of [["target=gfx1100&instruction=ds_read_b32", "ds_load_b32"], ["target=fiji&instruction=ds_load_b32", "ds_read_b32"],
    ["instruction=s_add_u64", "s_add_nc_u64"], ["target=gfx90a:xnack-&instruction=v_add_nc_u32", "v_add_u32"]]) {
    await go(() => (location.hash = hash));
    expect("leads to the instruction", [texts("h1"), all(".syntax").length > 0], [[title], true]);
  }
  expect("the GPU", $("#target").value, "gfx90a");
  expect("a search for such a name", search("ds_load_b32").length && texts("h2")[0].startsWith("Spelt otherwise"));
  expect("another GPU's instruction", search("v_dual_mov_b32").length === 0 && texts("h2")[0].startsWith("On other targets"));
}

async function keepingThePlace() {
  await go(() => (location.hash = "target=gfx1030&instruction=v_add_f32"));
  for (const row of all(".word")) {
    const boxes = [...row.querySelectorAll(".ends span")].filter((it) => it.textContent).map((it) => it.getBoundingClientRect());
    expect("bit numbers stand apart", boxes.every((it, at) => !at || it.top !== boxes[at - 1].top || it.left - boxes[at - 1].right >= 5));
  }
  await follow("row_mask");
  expect("links keep the target", texts("h2")[0].startsWith("Instructions on gfx1030"));
  named("v_mov_b32").scrollIntoView({ block: "center" });
  const place = scrollY;
  await follow("v_mov_b32");
  expect("a new page starts at its top", [place > 1000, scrollY], [true, 0]);
  await go(() => history.back());
  expect("going back", [texts("h1"), scrollY], [["row_mask modifier"], place]);

  const above = all("main a").findLast((it) => it.getBoundingClientRect().top < $("header").offsetHeight - 20);
  above.focus();
  expect("the focus is clear of the header", above.getBoundingClientRect().top >= $("header").offsetHeight);
  const before = scrollY;
  $("#search").focus();
  expect("the header takes the focus without scrolling", scrollY, before);
  search("v_");
  expect("a search starts at its top", scrollY, 0);

  await go(() => $("#home").click());
  all("main details")[3].open = true;
  await go(() => $("main details[open] a").click());
  await go(() => history.back());
  expect("a list stays open", all("main details")[3].open);

  await go(() => $("#compare").click());
  for (const selector of ["#not-on", "#having", "#target"]) {
    $(selector).focus();
    choose(selector, selector === "#not-on" ? "gfx803" : "gfx1100");
    expect("a GPU's box keeps the focus", document.activeElement.id, selector.slice(1));
  }
  expect("a difference", ["v_fmac_f32", "v_dual_mov_b32"].every(named));
  fits();
}

// On a sample of the pages, every link leads to a page.
function links(isNarrow) {
  const pages = [...NAMES.map((it) => ({ instruction: it })), ...allTopics().map((it) => ({ [it.kind]: it.name }))];
  const exists = (kind, name) => (kind === "instruction" ? NUMBERS.has(name) : !KINDS.has(kind) || !!topic(kind, name));
  pages.filter((_, at) => at % (isNarrow ? 60 : 11) === 0).forEach((page, number) => {
    show((at = `#${new URLSearchParams({ target: ["", "gfx942", "gfx1201"][number % 3], ...page })}`));
    expect("has a heading", all("h1").length, 1);
    expect("has a hole", $("main").textContent.match(/undefined|\bnull,null|\[object|@|\bNaN\d/), null);
    expect("dead links", all("main a").map((it) => it.hash).filter((it) => [...new URLSearchParams(it.slice(1))].some((it) => !exists(...it))), []);
    if (isNarrow) fits();
  });
  expect("addresses outside the site", all("[src], link[href]").filter((it) => !/^(file|data):/.test(it.src || it.href)), []);
}

async function visit(agreements) {
  // Until the page has loaded, a new address takes the place of the old one in the history.
  await new Promise((done) => addEventListener("load", () => setTimeout(done)));
  expect("the index lists everything", all("main a").length > 3000);
  const isNarrow = innerWidth < 640;
  for (const part of [searching, namesOfOtherGpus, keepingThePlace, links, ...(isNarrow ? [] : agreements)]) await part(isNarrow);
  const isDark = getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 64;
  return `passed ${isNarrow ? "narrow" : "wide"} and ${isDark ? "dark" : "light"}`;
}
