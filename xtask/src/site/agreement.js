// Checks that the pages say what the command does. ANSWERS is from questions.rs.

const view = (fields) => show((at = `#${new URLSearchParams(fields)}`));
const firstCells = (selector) => texts(`${selector} td:first-child`);
const says = (text) => $("main").textContent.includes(text.replaceAll("`", ""));

function instructionsAgree() {
  for (const { target, answer } of ANSWERS.instructions) {
    view({ target, instruction: answer.name });
    const name = answer.alias_of[0]?.name ?? answer.name;
    expect("the description", texts(".description"), [answer.description.replaceAll("`", "")]);
    expect("the operation", texts(".operation"), answer.operation ? [answer.operation] : []);
    // An alias leads to a page that has no notes on GPUs which know only the alias.
    const notes = answer.notes.filter((it) => name === answer.name || it.targets.includes(target.split(":")[0]));
    expect("the notes", notes.every((it) => says(it.text)));
    expect("the syntax", texts(".syntax"), answer.forms.map((it) => it.syntax.replace(answer.name, name)));
    all("details:has(.syntax)").forEach((card, number) => {
      const { example, words, size, operands } = answer.forms[number];
      expect("the example", card.textContent.includes(example.replace(answer.name, name) + words.join(" ")));
      expect("the size with tfe", operands.every((it) => !it.bits_with_tfe || card.textContent.includes(`${it.bits_with_tfe} bits with tfe`)));
      const digits = [...card.querySelectorAll(".digits span")].map((it) => it.textContent);
      const bits = words.map((it) => parseInt(it, 16).toString(2).padStart(32, "0")).join("");
      expect("the drawing has every bit", digits.length, 8 * size);
      expect("its fixed bits are the example's", digits.every((it, bit) => !it || it === bits[bit]) && digits.join("").length > 6);
    });
    const lanes = answer.matrices.flatMap(({ n, layouts }) => layouts.map((it) => it.runs.flatMap((run) => Array.from({ length: n }, (_, at) => `${run.lane + at}`))));
    expect("the lanes in the pictures", all(".pictures").map((it) => [...it.querySelectorAll(".lane")].map((lane) => lane.textContent)), lanes);
  }
}

function topicsAgree() {
  for (const { name, target, uses, answers } of ANSWERS.topics) {
    for (const kind of [...KINDS.keys()].filter((kind) => topic(kind, name))) {
      view({ target, [kind]: name });
      const answer = answers.find((it) => it.kind === kind && it.name === name);
      expect("whether the target has it", all(".notice").length, answer ? 0 : 1);
      expect("its instructions", firstCells(".users"), uses.filter((it) => it[0] === kind).map((it) => it[1]));
      if (!answer) continue;
      expect("its members", firstCells("main > div > table").sort(), answer.members.map((it) => it.name).sort());
      expect("its facts", answer.facts.every((it) => says(it.value)) && says(answer.summary));
    }
    expect(`a page for ${name}`, answers.filter((it) => it.kind !== "instruction").every((it) => topic(it.kind, it.name)));
  }
}

function patternsAgree() {
  for (const { pattern, target, names } of ANSWERS.patterns) {
    view({ target, search: pattern });
    expect("the matches", firstCells(".found"), names.map((it) => it.replace(SUFFIX, "")));
  }
}

function comparisonsAgree() {
  for (const { target, other, gaps } of ANSWERS.pairs) {
    view({ target, "not-on": other });
    const sections = Object.entries(INDEX.sections).sort((one, next) => one[1].order - next[1].order);
    const wanted = sections.map(([lacks]) => gaps.filter((it) => it.lacks === lacks).map((it) => it.name).sort()).filter((it) => it.length);
    const found = all("main > div > details").map((it) => [...it.querySelectorAll("td:first-child, li")].map((name) => name.textContent).sort());
    expect("what the other lacks", found, wanted);
    expect("the details", gaps.every((it) => says(it.detail ?? "")));
  }
}

visit([instructionsAgree, topicsAgree, patternsAgree, comparisonsAgree]).catch(String).then((verdict) => parent.postMessage(verdict, "*"));
