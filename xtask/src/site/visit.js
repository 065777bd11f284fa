// Uses the site as a reader does, and leaves the page holding only its verdict.
// ANSWER is the command line's JSON for v_add_f32 on gfx1030.

const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((it) => it.textContent);
const errors = [];
let shown;
addEventListener("error", (event) => errors.push(event.message));

function expect(what, found, wanted = true) {
  if (errors.length) throw new Error(`${shown ?? location.hash}: ${errors[0]}`);
  if (JSON.stringify(found) !== JSON.stringify(wanted)) throw new Error(`${shown ?? location.hash}: ${what}: ${JSON.stringify(found)}`);
}

async function go(action) {
  const arrival = new Promise((done) => addEventListener("hashchange", done, { once: true }));
  action();
  await arrival;
  expect("fits the window", document.documentElement.scrollWidth <= innerWidth);
}
const follow = (text) => go(() => all("main a").find((it) => it.textContent === text).click());
const choose = (selector, value) => go(() => Object.assign($(selector), { value }).dispatchEvent(new Event("change")));
function search(value) {
  Object.assign($("#search"), { value }).dispatchEvent(new Event("input"));
  return texts("main a");
}

async function visit() {
  const home = all("main a");
  expect("the index lists everything", home.length > 2500);
  const links = new Set(home.map((it) => it.hash));

  expect("a pattern", search("ds_load*_b96"), ["ds_load_b96", "ds_load_tr6_b96"]);
  expect("two words", search("mfma xf32").every((it) => it.includes("xf32")) && all("main a").length > 1);
  expect("a near miss", search("v_add_f3w").includes("v_add_f32"));
  expect("a size for a class", search("vreg96"), ["vreg_b96"]);
  expect("markup is text", [search("<img src=x>(["), all("img")], [[], []]);
  expect("a name of Object", search("constructor"), []);
  expect("the exact name comes first", search("V_ADD_F32_e64")[0], "v_add_f32");
  await go(() => $("#search").dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true })));
  expect("the heading", texts("h1"), ["v_add_f32"]);

  await choose("#target", "gfx1030");
  expect("the syntax", texts(".syntax"), ANSWER.forms.map((it) => it.syntax));
  all("details").forEach((card, at) => {
    const { example, words, size } = ANSWER.forms[at];
    expect("the example", card.textContent.includes(example + words.join(" ")));
    const digits = [...card.querySelectorAll(".digits span")].map((it) => it.textContent);
    const bits = words.map((it) => parseInt(it, 16).toString(2).padStart(32, "0")).join("");
    expect("the drawing has every bit", digits.length, 8 * size);
    expect("its fixed bits are the example's", digits.every((it, bit) => !it || it === bits[bit]) && digits.join("").length > 6);
  });
  await follow("row_mask");
  await follow("v_mov_b32");
  await follow("vsrc_b32");
  expect("links keep the target", texts("h2")[0].startsWith("Instructions on gfx1030"));
  await go(() => history.back());
  expect("going back", texts("h1"), ["v_mov_b32"]);
  search("ds_load_b32");
  expect("another target's instruction", texts("h2").at(-1).startsWith("On other targets"));

  await go(() => $("#home").click());
  await choose("#not-on", "gfx803");
  expect("a difference", ["v_fmac_f32", "v_add_f32"].map((it) => texts("main a").includes(it)), [true, false]);

  // On a sample of the pages, every link leads to a page of the index.
  const isNarrow = innerWidth < 640;
  for (const hash of [...links].filter((_, at) => at % (isNarrow ? 60 : 7) === 0)) {
    show((shown = hash));
    expect("has a heading", all("h1").length, 1);
    expect("has no hole", !/undefined|NaN|\[object|@/.test($("main").textContent));
    expect("dead links", all("main a").map((it) => it.hash).filter((it) => !links.has(it)), []);
    if (isNarrow) expect("fits the window", document.documentElement.scrollWidth <= innerWidth);
  }
  expect("addresses outside the site", all("[src], link[href]").filter((it) => !/^(file|data):/.test(it.src || it.href)), []);
  const isDark = getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 64;
  return `passed ${isNarrow ? "narrow" : "wide"} and ${isDark ? "dark" : "light"}`;
}

visit().catch(String).then((verdict) => document.body.replaceChildren(tag("output", verdict)));
