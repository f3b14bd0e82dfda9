package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"atajo/internal/core/webhook"
)

const (
	// deliveryTimeout covers a whole attempt, from the look-up of the name to the end of the answer.
	deliveryTimeout = 15 * time.Second
	idleTimeout     = 30 * time.Second

	maxHeaderBytes = 32 << 10
	// maxDrainedBytes is how much of an answer is read in order to use its connection again.
	maxDrainedBytes = 64 << 10
	// maxKeptBytes is how much of an answer, or of an error, is kept with its attempt.
	maxKeptBytes = 512
)

var errPrivateAddress = errors.New(
	"the host's address is not public, and the server's --webhook-allow does not cover it")

// sender makes the requests to endpoints. It is safe for concurrent use.
type sender struct {
	// transport is used without an http.Client, so no redirect is followed. It has no proxy.
	transport *http.Transport
}

func newSender(allow webhook.AllowList) *sender {
	// Control sees each address that is about to be dialled, so a name cannot change after it has been checked.
	checkAddress := func(_, address string, _ syscall.RawConn) error {
		parsed, err := netip.ParseAddrPort(address)
		if err != nil || !allow.Permits(parsed.Addr()) {
			return errPrivateAddress
		}
		return nil
	}
	dialer := &net.Dialer{Timeout: deliveryTimeout, Control: checkAddress}
	return &sender{transport: &http.Transport{
		DialContext:            dialer.DialContext,
		TLSHandshakeTimeout:    deliveryTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConnsPerHost:    webhook.MaxPerOwner,
		MaxResponseHeaderBytes: maxHeaderBytes,
		DisableCompression:     true,
	}}
}

// outcome is an attempt, with the pause that its answer has asked for.
type outcome struct {
	webhook.Attempt
	retryAfter time.Duration
}

// send makes one attempt at a message.
func (s *sender) send(ctx context.Context, w *webhook.Webhook, m *webhook.Message, timeout time.Duration) outcome {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start := time.Now()
	result := outcome{Attempt: webhook.Attempt{
		MessageID: m.ID, Event: m.Event, Items: m.Items, At: start.UTC().Truncate(time.Millisecond),
	}}
	response, err := s.post(ctx, w, m)
	if err != nil {
		result.Duration = time.Since(start)
		result.Error = printable(describeError(err, timeout))
		return result
	}
	defer response.Body.Close()

	body, _ := io.ReadAll(io.LimitReader(response.Body, maxDrainedBytes)) // Only the status decides.
	result.Duration = time.Since(start)
	result.Status = response.StatusCode
	result.Response = printable(string(body))
	switch response.StatusCode / 100 {
	case 2:
	case 3:
		result.Error = fmt.Sprintf("the endpoint answered %d, and redirects are not followed", response.StatusCode)
	default:
		result.Error = fmt.Sprintf("the endpoint answered %d", response.StatusCode)
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		result.retryAfter = time.Duration(seconds) * time.Second
	}
	return result
}

func (s *sender) post(ctx context.Context, w *webhook.Webhook, m *webhook.Message) (*http.Response, error) {
	signer, err := standardwebhooks.NewWebhook(w.Secret)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(m.ID, now, m.Body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(m.Body))
	if err != nil {
		return nil, err
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Atajo-Webhooks (bot)")
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	// An empty entry is not sent. It lets the transport try again if a connection turns out to have been closed.
	request.Header["Idempotency-Key"] = nil
	return s.transport.RoundTrip(request)
}

// describeError says why there was no answer. It leaves out the addresses of the server and of its network.
func describeError(err error, timeout time.Duration) string {
	if errors.Is(err, errPrivateAddress) {
		return errPrivateAddress.Error()
	}
	if dnsError, ok := errors.AsType[*net.DNSError](err); ok {
		return "the address of " + dnsError.Name + " cannot be found"
	}
	if netError, ok := errors.AsType[net.Error](err); ok && netError.Timeout() {
		return "the endpoint did not answer within " + timeout.String()
	}
	if opError, ok := errors.AsType[*net.OpError](err); ok {
		return opError.Err.Error()
	}
	if errors.Is(err, io.EOF) {
		return "the endpoint closed the connection without an answer"
	}
	return err.Error()
}

// printable returns the start of an untrusted text, as valid UTF-8 that is safe for a database and a terminal.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text[:min(len(text), maxKeptBytes)]))
}
