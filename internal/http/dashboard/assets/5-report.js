// @ts-check
// The chart and the breakdowns of the statistics.

/** The distance between a column of the chart and its tooltip. */
const TOOLTIP_GAP_PX = 6;
/** The space that the tooltip needs on the right of a column, beyond its own width. */
const TOOLTIP_MARGIN_PX = 8;

/** Shows the values of a column of the chart in a tooltip, for the pointer and for the arrow keys. */
function enableChartTooltip() {
  const [chart] = queryAll(".chart");
  if (!chart) return;
  const [tooltip] = queryAll(".tip", chart);

  /** @param {HTMLElement | undefined} column The column to select, or undefined for none. */
  const select = (column) => {
    queryAll(".chosen", chart)[0]?.classList.remove("chosen");
    // The label reads "WHEN: N by people, N by bots". Each of its three parts gets a line.
    tooltip.textContent = column?.ariaLabel?.replace(/: |, (?=\S+ by bots)/g, "\n") ?? "";
    if (!column) return;
    column.classList.add("chosen");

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
}

/** Replaces country codes with names, and turns the chart's native tooltips into labels for enableChartTooltip. */
function enhanceReport() {
  const countryNames = new Intl.DisplayNames("en", { type: "region" });
  for (const label of queryAll("[data-countries] .what")) {
    if (/^[A-Z]{2}$/.test(label.title)) label.textContent = countryNames.of(label.title) ?? label.title;
  }
  for (const title of queryAll(".column title")) {
    title.parentElement?.setAttribute("aria-label", title.textContent ?? "");
    title.remove();
  }
}

enableChartTooltip();
enhanceReport();
