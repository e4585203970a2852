// Rows by steps, shaded by magnitude on a log scale. All the cells of a shade are one path, which
// keeps a large map quick. The arrow keys and the pointer read out its cells.

const HEAT = { width: 1200, left: 250, right: 1190, rowHeight: 16, shades: 8, longestLabel: 34 };

// The shades end at the format's limit if that is near, so that the strongest means danger.
function shadeScale(rows, format) {
  const [least, greatest] = extentOf(rows.flatMap((row) => row.magnitudes).filter((y) => y > 0));
  const limit = limitsOf([format], [Infinity, greatest]).find(({ near }) => near);
  const high = Math.max(limit?.value ?? 0, greatest);
  const low = clamped(least, high / 1e8, high / 10);
  const shadeOf = (magnitude) => {
    const part = Math.log(magnitude / low) / Math.log(high / low);
    return clamped(Math.floor(part * HEAT.shades), 0, HEAT.shades - 1);
  };
  return { shadeOf, low, high };
}

function drawCells(rows, columnWidth, shadeOf) {
  const paths = new Map();
  const add = (className, path) => paths.set(className, (paths.get(className) ?? "") + path);
  const markSize = Math.min(3.5, columnWidth / 3);
  const marks = [];
  const width = (columnWidth > 8 ? columnWidth - 1 : columnWidth).toFixed(2);
  rows.forEach((row, index) => {
    for (const column of row.magnitudes.keys()) {
      const { magnitude, kinds } = cellOf(row, column);
      if (magnitude < 0) continue;
      const [x, y] = [HEAT.left + column * columnWidth, index * HEAT.rowHeight];
      const shade = kinds & (NAN | POS_INF) ? "shade-bad" : `shade-${shadeOf(magnitude)}`;
      add(shade, `M${x.toFixed(2)} ${y}h${width}v${HEAT.rowHeight - 1}h-${width}z`);
      if (kinds) marks.push(markPath(kinds, x + width / 2, y + 7.5, markSize));
    }
  });
  return [
    [...paths].map(([className, d]) => svg("path", { class: className, d })),
    svg("path", { class: "cell-mark-halo", d: marks.join("") }),
    svg("path", { class: "cell-mark", d: marks.join("") }),
  ];
}

function drawRowLabels(rows) {
  return rows.map(({ label }, index) => {
    const place = { x: HEAT.left - 8, y: (index + 0.5) * HEAT.rowHeight };
    return svg("text", { class: "y-tick", ...place }, shortened(label, HEAT.longestLabel));
  });
}

function stepAxis(columns, columnWidth) {
  const every = Math.ceil(48 / columnWidth);
  const ticks = [...columns.keys()]
    .filter((column) => column % every === 0)
    .map((column) => {
      const x = HEAT.left + (column + 0.5) * columnWidth;
      return svg("text", { class: "x-tick", x, y: 13 }, String(columns[column][0]));
    });
  const label = svg("text", { class: "y-tick", x: HEAT.left - 8, y: 9 }, "step");
  return svg("svg", { class: "axis", viewBox: `0 0 ${HEAT.width} 18` }, label, ticks);
}

function shadeLegend({ low, high }) {
  const swatches = Array.from({ length: HEAT.shades }, (_, shade) =>
    svg("rect", { class: `shade-${shade}`, x: shade * 16, width: 16, height: 10 }),
  );
  const ramp = svg("svg", { class: "ramp", viewBox: `0 0 ${HEAT.shades * 16} 10` }, swatches);
  return html(
    "div",
    { class: "legend" },
    html("span", {}, `${sayNumber(low)} or less`, ramp, sayNumber(high)),
    KINDS.map(({ bit }) => kindsBadge(bit)),
  );
}

function addCellCursor(plot, readout, { rows, columns, start, pick }, columnWidth) {
  const cursor = svg("rect", { class: "cell-cursor", width: columnWidth, height: HEAT.rowHeight });
  let row, column;
  const moveTo = (newRow, newColumn) => {
    row = clamped(newRow, 0, rows.length - 1);
    column = clamped(newColumn, 0, columns.length - 1);
    filled(
      cursor,
      { x: HEAT.left + column * columnWidth - 0.5, y: row * HEAT.rowHeight - 0.5 },
      [],
    );
    const cell = rows[row].say?.(column) ?? sayCell(cellOf(rows[row], column));
    readout.textContent = `${rows[row].label}, ${saySteps(columns[column])}: ${cell}`;
  };
  const follow = (event) => {
    const { x, y } = pointerIn(plot, event);
    moveTo(Math.floor(y / HEAT.rowHeight), Math.floor((x - HEAT.left) / columnWidth));
  };
  const keydown = (event) => {
    const moves = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      Home: [row, 0],
      End: [row, Infinity],
    };
    if (event.key === "Enter") pick?.(rows[row], column);
    if (!(event.key in moves)) return;
    event.preventDefault();
    moveTo(...moves[event.key]);
    cursor.scrollIntoView({ block: "nearest" });
  };
  const click = (event) => {
    follow(event);
    pick?.(rows[row], column);
  };
  filled(plot, { pointermove: follow, click, keydown }, [cursor]);
  moveTo(...start);
}

// Options: `title`, `columns`, `rows` (each with `label`, and perhaps `say` for a column),
// `format`, the row and column at which to `start`, and optionally `pick`.
function heatMap(options) {
  const { title, columns, rows, format } = options;
  const columnWidth = Math.min((HEAT.right - HEAT.left) / columns.length, 60);
  const shades = shadeScale(rows, format);
  const plot = svg(
    "svg",
    {
      class: "plot",
      viewBox: `0 -1 ${HEAT.width} ${rows.length * HEAT.rowHeight + 2}`,
      tabindex: 0,
      role: "application",
      "aria-label": `${title}. The arrow keys read its cells.`,
    },
    drawRowLabels(rows),
    drawCells(rows, columnWidth, shades.shadeOf),
  );
  const readout = html("output", {});
  addCellCursor(plot, readout, options, columnWidth);
  return html(
    "figure",
    { class: "heat-map" },
    html("figcaption", {}, title),
    html("div", { class: "rows" }, stepAxis(columns, columnWidth), plot),
    shadeLegend(shades),
    readout,
  );
}
