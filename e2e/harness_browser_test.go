package e2e

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"atajo/internal/testutil/servers"
)

type step = chromedp.Action[chromedp.Void]

// tab is a headless Chromium with one page. A warning or an error in its
// console, such as a breach of the Content-Security-Policy, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab starts a browser whose viewer lives in the given zone. It can reach
// no host but this one.
func openTab(t *testing.T, zone string) tab {
	t.Helper()
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(servers.Program(t, "chromium")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		chromedp.Flag("lang", "en-US"), // which orders the parts of a date input
		chromedp.Env("LANGUAGE=en_US"),
		chromedp.UserAgent(windowsChrome), // its own is a bot's
		chromedp.DisableGPU,
		chromedp.WindowSize(1200, 1000),
	)...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)

	console, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range console {
			if err != nil || t.Context().Err() != nil { // the test's servers are gone by now
				return
			}
			if message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleWarning || message.IsException() {
				t.Errorf("the console says %s (%s)", message, message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-done
	})

	_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone})
	must(t, err)
	return tab{t: t, ctx: ctx}
}

func (b tab) do(steps ...step) {
	b.t.Helper()
	within(b, chromedp.Steps(steps...))
}

func within[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	must(b.t, err)
	return result
}

// leave runs steps that lead to another page, and waits until that has loaded.
func (b tab) leave(steps ...step) {
	b.t.Helper()
	b.eval(`window.left = "yes"`)
	b.do(steps...)
	b.await(`!window.left && document.readyState === "complete"`)
}

func (b tab) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

// eval returns the value of an expression, which must be text or a promise of text.
func (b tab) eval(expression string) string {
	b.t.Helper()
	return within(b, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}

// await waits for a condition, also while one page replaces another.
func (b tab) await(condition string) {
	b.t.Helper()
	eventually(b.t, condition, func() bool {
		ctx, cancel := context.WithTimeout(b.ctx, patience)
		defer cancel()
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		return err == nil && holds
	})
}

func (b tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q)`, selector, text))
}

func (b tab) text(selector string) string {
	b.t.Helper()
	return squeeze(b.eval(fmt.Sprintf(`document.querySelector(%q).textContent`, selector)))
}

// signInFirst sets the admin's password, and waits until the server knows the viewer's zone.
func (b tab) signInFirst(n *node) {
	b.t.Helper()
	b.open(n.secret(`(\S+/-/set-password/\S+)`))
	b.leave(fill("#password", userPassword+"\r"))
	b.await(`location.pathname === "/-/" && document.documentElement.dataset.zone === Intl.DateTimeFormat().resolvedOptions().timeZone`)
}

func (b tab) clipboard() string {
	b.t.Helper()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
	})
	must(b.t, err)
	return b.eval(`navigator.clipboard.readText()`)
}

func fill(selector, keys string) step { return chromedp.SendKeys(chromedp.CSS(selector), keys) }

func click(selector string) step { return chromedp.Click(chromedp.CSS(selector)) }

// clickOn clicks the first button, link or fold whose text begins with the label.
func clickOn(label string) step {
	return chromedp.Click(chromedp.JSPath(fmt.Sprintf(
		`[...document.querySelectorAll("a, button, summary")].find((e) => e.checkVisibility() && e.textContent.trim().startsWith(%q))`, label)))
}

// hover moves the mouse to the middle of an element.
func (b tab) hover(element string) {
	b.t.Helper()
	at := within(b, chromedp.Evaluate[[]float64](`((e) => {
		e.scrollIntoView({block: "center", behavior: "instant"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element+`)`))
	b.do(chromedp.MouseEvent("mouseMoved", at[0], at[1]))
}
