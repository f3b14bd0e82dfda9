// Returns what makes the current page hard to use on a phone, with large text or with a screen reader, one to a line.
(() => {
  const MIN_TARGET_PX = 44;
  const problems = [];
  const describe = (element) => element.outerHTML.slice(0, 120);
  const shown = (selector) => [...document.querySelectorAll(selector)]
    .filter((element) => element.checkVisibility() && !element.closest("[aria-hidden=true]"));

  const checkWidth = (state) => {
    for (const textSize of ["100%", "200%"]) {
      document.documentElement.style.fontSize = textSize;
      const excess = document.documentElement.scrollWidth - document.documentElement.clientWidth;
      if (excess > 0) problems.push(`${state}, with text at ${textSize}, the page is ${excess} px too wide`);
    }
    document.documentElement.style.fontSize = "";
  };
  checkWidth("as it opens");
  for (const section of document.querySelectorAll("details")) section.open = true;
  checkWidth("with everything open");

  for (const control of shown("button, .button, summary, select, input:not([type=checkbox]), nav a, .menu a")) {
    const box = control.getBoundingClientRect();
    if (Math.round(Math.min(box.width, box.height)) < MIN_TARGET_PX) {
      problems.push(`only ${box.width} by ${box.height} px: ${describe(control)}`);
    }
  }
  for (const control of shown("a, button, summary, select, input")) {
    const ownText = control.matches("select, input") ? "" : control.textContent;
    const name = control.ariaLabel ?? control.labels?.[0]?.textContent ?? ownText;
    if (!name.trim()) problems.push(`no label: ${describe(control)}`);
    if (control.tabIndex < 0) problems.push(`out of the keyboard's reach: ${describe(control)}`);
  }
  return problems.join("\n");
})()
