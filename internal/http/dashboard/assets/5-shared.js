// @ts-check
// The time zone of a share's page, which is part of its URL.

/** Suggests the time zones that the browser knows, and switches to the browser's own unless the URL names one. */
function enableZoneChoice() {
  const [suggestions] = queryAll("#zones");
  if (!IS_SHARED_PAGE || !suggestions) return;
  suggestions.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));

  const url = new URL(location.href);
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (url.searchParams.has("tz") || !zone || zone === document.documentElement.dataset.zone) return;
  url.searchParams.set("tz", zone);
  location.replace(url);
}

enableZoneChoice();
