# shellcheck shell=bash
# Source this file to set the Go toolchain up for the tests. Compiling and the race detector take most of their time.
# The linter, the tests and the binaries that e2e builds all get the same flags, so that they share what they compile.

# With the profile, every package would be compiled once more.
export GOFLAGS="${GOFLAGS:-} -pgo=off"

# gcflags PATTERN [FLAG...] gives packages flags in place of those that an earlier call gave them. No package needs
# DWARF, since stack traces, race reports and profiles do without it.
gcflags() {
	GOFLAGS+=" '-gcflags=$1=-dwarf=false ${*:2}'"
}

# The race detector also checks the use of unsafe pointers. That is wanted only for Atajo's own code.
gcflags all -d=checkptr=0
gcflags atajo/...

# SQLite is translated C, whose memory lies outside the heap that the race detector watches. Instrumenting it only slows
# it down. Its Go driver stays instrumented.
gcflags modernc.org/sqlite/lib -race=false
gcflags modernc.org/libc/... -race=false

# These libraries compute on bytes that only one goroutine has, and take many times as long when instrumented. Without
# intrinsics their atomic operations stay calls, which the race detector must see or it would report false races.
for pattern in \
	compress/... encoding/json encoding/xml image/... regexp/... text/template/parse \
	github.com/alecthomas/kong github.com/andybalholm/cascadia github.com/chromedp/cdproto/... \
	github.com/go-json-experiment/json/... github.com/klauspost/compress/... github.com/medama-io/go-useragent/... \
	github.com/nlnwa/whatwg-url/... github.com/xuri/excelize/... golang.org/x/crypto/argon2 \
	golang.org/x/net/html/... golang.org/x/text/...; do
	gcflags "$pattern" -race=false -d=ssa/intrinsics/off
done

# The compiler, the linter and the tests trade memory for fewer garbage collections. The servers of e2e do not.
export GOGC=${GOGC:-400} GOMEMLIMIT=${GOMEMLIMIT:-4GiB}
