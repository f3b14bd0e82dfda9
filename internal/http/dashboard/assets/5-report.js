// @ts-check
// The tooltip of the chart of clicks over time.

/** The distance between a column of the chart and its tooltip. */
const TOOLTIP_GAP_PX = 6;
/** The space that the tooltip needs on the right of a column, beyond its own width. */
const TOOLTIP_MARGIN_PX = 8;

/** Shows the values of a column of the chart in a tooltip, for the pointer and for the arrow keys. */
function enableChartTooltip() {
  const [chart] = queryAll(".chart");
  if (!chart) return;
  const [tooltip] = queryAll(".tip", chart);
  /** @type {string | undefined} The data-key of the chosen column, by which it is found again after a refresh. */
  let chosenKey;

  /** @param {HTMLElement | undefined} column The column to select, or undefined for none. */
  const select = (column) => {
    queryAll(".chosen", chart)[0]?.classList.remove("chosen");
    // The label reads "WHEN: N by people, N by bots". Each of its three parts gets a line.
    const text = column?.ariaLabel?.replace(/: |, (?=\S+ by bots)/g, "\n") ?? "";
    if (text !== tooltip.textContent) tooltip.textContent = text; // Screen readers announce each assignment.
    chosenKey = column?.dataset.key;
    if (!column) return;
    column.classList.add("chosen");

    tooltip.style.left = "0"; // Its width is measured where it need not wrap.
    const box = column.getBoundingClientRect();
    const columnLeft = box.left - chart.getBoundingClientRect().left;
    const columnRight = columnLeft + box.width;
    const fitsOnRight = columnRight + tooltip.offsetWidth + TOOLTIP_MARGIN_PX < chart.offsetWidth;
    const left = fitsOnRight ? columnRight + TOOLTIP_GAP_PX : columnLeft - tooltip.offsetWidth - TOOLTIP_GAP_PX;
    tooltip.style.left = `${Math.max(0, left)}px`;
  };
  delegate("pointerover", ".column", select);
  chart.addEventListener("mouseleave", () => select(undefined));
  chart.addEventListener("blur", () => select(undefined));
  chart.addEventListener("keydown", (event) => {
    const columns = queryAll(".column", chart);
    const current = columns.findIndex((column) => column.classList.contains("chosen"));
    const last = columns.length - 1;
    const previous = current < 0 ? last : current - 1;
    const next = { ArrowLeft: previous, ArrowRight: current + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    select(columns[Math.max(0, Math.min(next, last))]);
  });
  document.addEventListener(LIVE_UPDATE_EVENT, () => {
    replaceNativeTooltips();
    select(queryAll(".column", chart).find((column) => column.dataset.key === chosenKey));
  });
  replaceNativeTooltips();
}

/** Turns the <title> of each column, which browsers show without a script, into a label for enableChartTooltip. */
function replaceNativeTooltips() {
  for (const title of queryAll(".column title")) {
    title.parentElement?.setAttribute("aria-label", title.textContent ?? "");
    title.remove();
  }
}

enableChartTooltip();
