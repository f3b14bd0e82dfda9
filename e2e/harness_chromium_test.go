package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"atajo/internal/testutil/servers"
)

// browserAction is a step in the browser that has no result, such as a click.
type browserAction = chromedp.Action[chromedp.Void]

// browserTab is a headless Chromium with one tab. A warning or an error in its
// console, such as a violation of the Content-Security-Policy, fails the test.
type browserTab struct {
	t   *testing.T
	ctx context.Context

	failedRequestsAllowed  *atomic.Bool
	blockedRequestsAllowed *atomic.Bool
}

// openTab starts a browser in the given IANA time zone. The browser can resolve
// no host but localhost, and is closed when the test ends.
func openTab(t *testing.T, timeZone string) browserTab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		// The language decides the order in which the parts of a date are typed.
		chromedp.Flag("lang", "en-US"),
		chromedp.Env("LANGUAGE=en_US"),
		// Headless Chromium's own user agent would count as a bot.
		chromedp.UserAgent(windowsChrome),
		chromedp.DisableGPU,
		chromedp.WindowSize(1200, 1000),
	)
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(closeBrowser)
	return newTab(ctx, t, timeZone)
}

// findChromium prefers Chromium's headless shell, which has the same engine and takes a quarter of the CPU time.
func findChromium(t *testing.T) string {
	t.Helper()
	if path, err := exec.LookPath("chromium-headless-shell"); err == nil {
		return path
	}
	return servers.Program(t, "chromium")
}

// openOtherProfile opens a tab in UTC that shares the browser but not its cookies, for a second person.
func (tab browserTab) openOtherProfile() browserTab {
	tab.t.Helper()
	return newTab(tab.ctx, tab.t, "UTC", chromedp.WithNewBrowserContext())
}

func newTab(ctx context.Context, t *testing.T, timeZone string, options ...chromedp.ContextOption) browserTab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(ctx, options...)
	tab := browserTab{t: t, ctx: ctx, failedRequestsAllowed: new(atomic.Bool), blockedRequestsAllowed: new(atomic.Bool)}
	consoleClosed := tab.watchConsole()
	t.Cleanup(func() {
		closeTab()
		<-consoleClosed
	})

	override := emulation.SetTimezoneOverrideParams{TimezoneID: timeZone}
	_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, override)
	must(t, err)
	return tab
}

// allowFailedRequests keeps the test from failing on a request that gets an error status or no response, or that
// the browser blocks because it is for another origin.
func (tab browserTab) allowFailedRequests() { tab.failedRequestsAllowed.Store(true) }

// allowBlockedRequests keeps the test from failing on a request to another origin that the browser blocks.
func (tab browserTab) allowBlockedRequests() { tab.blockedRequestsAllowed.Store(true) }

// watchConsole fails the test for each warning, error or exception in a tab's
// console. It returns a channel that is closed when it has stopped watching.
func (tab browserTab) watchConsole() <-chan struct{} {
	t := tab.t
	console := chromedp.Console(tab.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range console {
			// Once the test has ended its servers are killed, so failed requests are expected.
			if err != nil || t.Context().Err() != nil {
				return
			}
			isFailedRequest := strings.Contains(message.String(), "Failed to load resource") ||
				strings.Contains(message.String(), "blocked by CORS policy")
			if isFailedRequest && tab.failedRequestsAllowed.Load() {
				continue
			}
			if tab.blockedRequestsAllowed.Load() && strings.Contains(message.String(), "blocked by CORS policy") {
				continue
			}
			if message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleWarning ||
				message.IsException() {
				t.Errorf("the console says %s (%s)", message, message.URL)
			}
		}
	}()
	return done
}

// runInTab runs an action and returns its result. It is not a method because it is generic.
func runInTab[T any](tab browserTab, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, waitTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	must(tab.t, err)
	return result
}

// do runs actions that stay on the current page.
func (tab browserTab) do(actions ...browserAction) {
	tab.t.Helper()
	runInTab(tab, chromedp.Steps(actions...))
}

// navigateBy runs actions that lead to another page, and waits until it has loaded.
func (tab browserTab) navigateBy(actions ...browserAction) {
	tab.t.Helper()
	// Only the old page has this property, even if the new one has the same URL.
	tab.eval(`window.isOldPage = "yes"`)
	tab.do(actions...)
	tab.await(`!window.isOldPage && document.readyState === "complete"`)
}

func (tab browserTab) open(url string) {
	tab.t.Helper()
	tab.do(chromedp.Navigate(url))
}

// eval returns the value of a JavaScript expression, which must be a string or a promise of one.
func (tab browserTab) eval(expression string) string {
	tab.t.Helper()
	return runInTab(tab, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}

// await waits until a JavaScript expression is truthy. It retries after errors,
// because evaluation fails while one page replaces another.
func (tab browserTab) await(condition string) {
	tab.t.Helper()
	eventually(tab.t, condition, func() bool {
		ctx, cancel := context.WithTimeout(tab.ctx, waitTimeout)
		defer cancel()
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		return err == nil && holds
	})
}

// awaitText waits until the first element that matches a CSS selector contains text.
func (tab browserTab) awaitText(selector, text string) {
	tab.t.Helper()
	tab.await(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q)`, selector, text))
}

// text returns the text of the first element that matches a CSS selector.
func (tab browserTab) text(selector string) string {
	tab.t.Helper()
	return collapseSpace(tab.eval(fmt.Sprintf(`document.querySelector(%q).textContent`, selector)))
}

// setUpAdmin sets the admin's first password, which signs the tab in. It waits
// until the server renders pages in the browser's time zone.
func (tab browserTab) setUpAdmin(n *node) {
	tab.t.Helper()
	tab.open(n.findInFirstStartFile(`(\S+/-/set-password/\S+)`))
	tab.navigateBy(fill("#password", userPassword+"\r"))
	tab.await(`location.pathname === "/-/" &&
		document.documentElement.dataset.zone === Intl.DateTimeFormat().resolvedOptions().timeZone`)
}

// clipboard returns the text in the browser's clipboard.
func (tab browserTab) clipboard() string {
	tab.t.Helper()
	_, err := chromedp.CallBrowser(tab.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"},
		Setting:    browser.PermissionSettingGranted,
	})
	must(tab.t, err)
	return tab.eval(`navigator.clipboard.readText()`)
}

// hover moves the mouse to the middle of the element that a JavaScript expression returns.
func (tab browserTab) hover(element string) {
	tab.t.Helper()
	middle := runInTab(tab, chromedp.Evaluate[[]float64](`((e) => {
		e.scrollIntoView({block: "center", behavior: "instant"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element+`)`))
	tab.do(chromedp.MouseEvent("mouseMoved", middle[0], middle[1]))
}

// fill types into the element that matches a CSS selector. A "\r" presses Enter.
func fill(selector, keys string) browserAction {
	return chromedp.SendKeys(chromedp.CSS(selector), keys)
}

// click clicks the element that matches a CSS selector.
func click(selector string) browserAction {
	return chromedp.Click(chromedp.CSS(selector))
}

// clickOn clicks the first visible link, button or <summary> whose text starts with label.
func clickOn(label string) browserAction {
	const find = `[...document.querySelectorAll("a, button, summary")]` +
		`.find((e) => e.checkVisibility() && e.textContent.trim().startsWith(%q))`
	return chromedp.Click(chromedp.JSPath(fmt.Sprintf(find, label)))
}
