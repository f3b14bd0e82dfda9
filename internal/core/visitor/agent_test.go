package visitor

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unsafe"
)

// These are the parts from which the tests build user agents. They are model-written.
const (
	webKit  = " AppleWebKit/537.36 (KHTML, like Gecko) "
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webKit
	mac     = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	iPad    = "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	android = "Mozilla/5.0 (Linux; Android 10; K)" + webKit
	webView = "Mozilla/5.0 (Linux; Android 14; Pixel 8 Build/AP2A.240805.005; wv)" +
		webKit + "Version/4.0 " + chromeMobile

	chrome       = "Chrome/126.0.0.0 Safari/537.36"
	chromeMobile = "Chrome/126.0.0.0 Mobile Safari/537.36"
)

func TestResultSurvivesReuseOfTheCallersBuffer(t *testing.T) {
	parser := NewAgentParser()
	buffer := []byte("Firstbot/1.0")
	header := unsafe.String(&buffer[0], len(buffer))
	first := parser.Classify(header)
	copy(buffer, "Otherbot/1.0")
	other := parser.Classify(header)
	again := parser.Classify("Firstbot/1.0")
	if first.Bot != "Firstbot" || other.Bot != "Otherbot" || again != first {
		t.Errorf("got %q, %q and %q, want Firstbot, Otherbot and Firstbot", first.Bot, other.Bot, again.Bot)
	}
}

func TestResultsStayCorrectWhileTheCacheOverflows(t *testing.T) {
	parser := NewAgentParser()
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for i := range 3 * cacheSets {
				name := fmt.Sprintf("Tool%dx", i)
				if got := parser.Classify(name + "/1.0"); got.Bot != name {
					t.Errorf("%s is classified as the bot %q", name, got.Bot)
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestCommonHeadersAllocateNothing(t *testing.T) {
	parser := NewAgentParser()
	allocations := testing.AllocsPerRun(100, func() {
		parser.Classify(windows + chrome)
		ReferrerHost("https://news.example.org/item?id=1")
		CountryCode("ES")
		Language("en-US,en;q=0.9,de;q=0.8")
	})
	if allocations > 0 {
		t.Errorf("%v allocations, want none", allocations)
	}
}

func FuzzClassify(f *testing.F) {
	for _, seed := range []string{android + chromeMobile, "a-v1.2 (b@c.d; +http://e)", "İ\xff\x00bot/"} {
		f.Add(seed)
	}
	parser := NewAgentParser()
	f.Fuzz(func(t *testing.T, agent string) { checkAgentInvariants(t, agent, parser.Classify(agent)) })
}

var safeBotName = regexp.MustCompile(`^(\(unknown\)|[A-Za-z0-9][\w-]{0,31})$`)

// checkAgentInvariants checks what the documentation of Agent promises for any header.
func checkAgentInvariants(t *testing.T, agent string, got Agent) {
	t.Helper()
	lower := lowerASCII(agent[:min(len(agent), MaxAgentBytes)])
	validPerson := got.Bot == "" && (!got.Unattended || isOfficeClick(lower))
	validBot := safeBotName.MatchString(got.Bot) && got.Browser+got.System+got.Device == ""
	if !validPerson && !validBot {
		t.Errorf("Classify(%q) = %+v, which is neither a person nor a safely named bot", agent, got)
	}
}

func BenchmarkClassify(b *testing.B) {
	parser := NewAgentParser()
	b.Run("hit", func(b *testing.B) {
		for b.Loop() {
			parser.Classify(windows + chrome)
		}
	})
	for name, agent := range map[string]string{
		"browser": windows + chrome,
		"crawler": "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
		"longest": (windows + strings.Repeat("Spare/1 cases; ", 40))[:MaxAgentBytes-16],
	} {
		b.Run("miss/"+name, func(b *testing.B) {
			var buffer []byte
			for i := 0; b.Loop(); i++ {
				buffer = fmt.Appendf(buffer[:0], "%s %d", agent, i)
				parser.Classify(unsafe.String(&buffer[0], len(buffer)))
			}
		})
	}
}
