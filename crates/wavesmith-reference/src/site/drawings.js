// The pictures: an encoding's bits, and where a matrix's elements are.

function bitFields(form) {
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
      // Each number stands over its own bit, which keeps it clear of the next field's.
      const cell = tag(`div.cell.${field.kind}${isTall ? ".tall" : ""}`,
        tag("div.ends", bits.map((it, at) => tag("span", (at === 0 || at === bits.length - 1) && `${it}`))),
        tag("div.box", tag("span.name", name), tag("div.digits", bits.map((it) => tag("span", owners[it].digit)))));
      cell.style.gridColumn = `span ${bits.length}`;
      cell.title = `${field.name}: ${field.bits.map((run) => unique(run).join(":")).join(", ")}`;
      return cell;
    }));
  });
}

function shape(kind, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", kind);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// One block of a matrix. Each run is a strip in its register's colour, with a label ahead of it and a lane in each cell.
function blockPicture(matrix, layout, block) {
  const [isByColumn, WIDE, HIGH, EDGE, LABEL] = [layout.along === "column", 27, 17, 24, 66];
  const left = (column) => EDGE + (isByColumn ? 0 : LABEL) + column * WIDE;
  // Down a column, every run has two lines of label above it.
  const top = (row) => HIGH * (1 + row + (isByColumn ? 2 * Math.floor(row / matrix.n) + 2 : 0));
  const text = (x, y, content, kind = "") => shape("text", { x, y: y + HIGH - 5, class: kind }, content);
  const name = layout.names.at(-1);
  const picture = shape("svg", { width: left(layout.columns), height: top(layout.rows - 1) + HIGH, role: "img", "aria-label": layout.summary });
  for (let column = 0; column < layout.columns; column++) picture.append(text(left(column) + WIDE / 2, 0, column, "axis"));
  for (let row = 0; row < layout.rows; row++) picture.append(text(EDGE / 2, top(row), row, "axis"));
  for (const run of layout.runs.filter((it) => it.block === block)) {
    const [x, y] = [left(run.column), top(run.row)];
    const register = layout.bits > 32 ? `+${run.register},${run.register + 1}` : `+${run.register}`;
    const bits = layout.bits < 32 ? `${run.bit + layout.bits - 1}:${run.bit}` : "";
    const [width, height] = isByColumn ? [WIDE, matrix.n * HIGH] : [matrix.n * WIDE, HIGH];
    const elements = isByColumn ? `${name}[${run.row}..${run.row + matrix.n - 1}][${run.column}]` : `${name}[${run.row}][0..${matrix.n - 1}]`;
    const strip = shape("g", {},
      shape("title", {}, `${elements}: lanes ${run.lane} to ${run.lane + matrix.n - 1}, register ${register}${bits && `, bits ${bits}`}`),
      shape("rect", { x, y, width: width - 1, height: height - 1, rx: 2, style: `--hue: ${(210 + 67 * run.register) % 360}` }),
      isByColumn ? text(x + WIDE / 2, y - (bits ? 2 : 1) * HIGH, register, "register") : text(EDGE + 16, y, register, "register"),
      isByColumn ? text(x + WIDE / 2, y - HIGH, bits, "bits") : text(x - 19, y, bits, "bits"));
    for (let at = 0; at < matrix.n; at++) strip.append(text(x + WIDE / 2 + (isByColumn ? 0 : at * WIDE), y + (isByColumn ? at * HIGH : 0), run.lane + at, "lane"));
    picture.append(strip);
  }
  return tag("figure", matrix.blocks > 1 && tag("figcaption.dim", `Block ${block}`), picture);
}

function matrixPictures(matrix, whole, isOpen) {
  const pictures = (layout) => Object.assign(tag("div.pictures", Array.from({ length: matrix.blocks }, (_, block) => blockPicture(matrix, layout, block))), { tabIndex: 0 });
  return [
    tag("p", matrix.summary, where(matrix, whole)),
    matrix.layouts.map((it, at) => shelf(it.summary, pictures(it), isOpen && it.names[0] !== matrix.layouts[at - 1]?.names[0])),
  ];
}
