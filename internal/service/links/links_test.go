package links_test

import (
	"errors"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// change is a change to a request for a plain link.
type change = func(*links.CreateRequest)

func requestWith(apply change) links.CreateRequest {
	request := generated()
	apply(&request)
	return request
}

func withRule(condition link.Conditions) change {
	return func(r *links.CreateRequest) { r.Rules = &[]link.Rule{{If: condition, URL: "https://example.com/"}} }
}

func from(address string) visitor.ClientAddress {
	return visitor.ClientAddress{Client: netip.MustParseAddr(address)}
}

func TestInvalidFieldIsNamedInTheError(t *testing.T) {
	site := servicetest.New(t, func(c *service.Config) { c.NoCountries = true })
	must(site.Blocks.Add(t.Context(), site.Admin, "spam.example"))
	tomorrow := time.Now().Add(24 * time.Hour)

	for want, apply := range map[string]change{
		"url: is required":           func(r *links.CreateRequest) { r.URL = nil },
		"url: go.example is this":    func(r *links.CreateRequest) { r.URL = new("https://go.example/x") },
		"url: links to www.spam":     func(r *links.CreateRequest) { r.URL = new("https://www.spam.example/") },
		"title: has 1001 characters": func(r *links.CreateRequest) { r.Title = new(strings.Repeat("ñ", 1001)) },
		"tags: one is empty":         func(r *links.CreateRequest) { r.Tags = &[]string{" "} },
		"tags: there are 51":         func(r *links.CreateRequest) { r.Tags = new(make([]string, 51)) },
		"expiresAt: is in the past":  func(r *links.CreateRequest) { r.ExpiresAt = new(time.Now().Add(-time.Hour)) },
		"maxClicks: must be":         func(r *links.CreateRequest) { r.MaxClicks = new(int64(-1)) },
		"expiredUrl: go.example":     func(r *links.CreateRequest) { r.ExpiredURL = new("https://go.example/") },
		"password: holds a line":     func(r *links.CreateRequest) { r.Password = new("two\nlines") },
		"domain: \"new.example\"":    func(r *links.CreateRequest) { r.Domain = "new.example" },
		"alias: ":                    func(r *links.CreateRequest) { r.Alias = new("two words") },
		"split[0].weight: must be":   func(r *links.CreateRequest) { r.Split = &[]link.Variant{{URL: *r.URL}} },

		"rules[0].if: has no condition":     withRule(link.Conditions{}),
		`rules[0].if.country: "UK" is not`:  withRule(link.Conditions{Country: []string{"UK"}}),
		"rules[0].if.country: could never":  withRule(link.Conditions{Country: []string{"GB"}}),
		`rules[0].if.language: "!" is not`:  withRule(link.Conditions{Language: []string{"!"}}),
		`rules[0].if.device: "oven" is not`: withRule(link.Conditions{Device: []string{"oven"}}),

		"startsAt: is not before": func(r *links.CreateRequest) {
			r.StartsAt = &tomorrow
			r.ExpiresAt = &tomorrow
		},
		"private: ": func(r *links.CreateRequest) {
			r.Private = true
			r.Alias = new("secret")
		},
	} {
		_, err := site.Links.Create(t.Context(), site.Admin, requestWith(apply))
		servicetest.WantError(t, err, errs.KindInvalid, want)
	}
}

func TestFieldsAreStoredInTheirNormalForm(t *testing.T) {
	site := servicetest.New(t)
	condition := link.Conditions{
		Country:  []string{"de", " DE"},
		Language: []string{"PT-br"},
		Device:   []string{"MOBILE"},
	}
	site.AddLink(site.Admin, "sale", links.Fields{
		URL:          new("https://example.com/café"),
		Tags:         &[]string{" red ", "blue", "red"},
		OptionFields: requestWith(withRule(condition)).OptionFields,
	})

	l := must(site.Links.Get(t.Context(), site.Admin, link.Ref{Code: "SALE"}))
	want := link.Conditions{Country: []string{"DE"}, Language: []string{"pt-BR"}, Device: []string{"mobile"}}
	if l.URL != "https://example.com/caf%C3%A9" || !slices.Equal(l.Tags, []string{"red", "blue"}) {
		t.Errorf("the link has the target %s and the tags %q", l.URL, l.Tags)
	}
	if got := l.Opts().Rules[0].If; !reflect.DeepEqual(got, want) {
		t.Errorf("the rule is %+v; want %+v", got, want)
	}
}

func TestAnonymousPrincipalMayCreateOnlyPlainLinks(t *testing.T) {
	closed := servicetest.New(t)
	_, err := closed.Links.Create(t.Context(), auth.Principal{}, generated())
	servicetest.WantError(t, err, errs.KindUnauthenticated, "send an API key")

	open := servicetest.On(t, closed.DB, func(c *service.Config) { c.AllowAnonymous = true })
	if l := must(open.Links.Create(t.Context(), auth.Principal{}, generated())); l.Owner != auth.NoOwner {
		t.Errorf("the link has the owner %d", l.Owner)
	}
	for _, apply := range []change{
		func(r *links.CreateRequest) { r.Alias = new("mine") },
		func(r *links.CreateRequest) { r.Private = true },
		func(r *links.CreateRequest) { r.Tags = &[]string{"red"} },
		func(r *links.CreateRequest) { r.Password = new("open sesame") },
		func(r *links.CreateRequest) { r.MaxClicks = new(int64(1)) },
		func(r *links.CreateRequest) { r.Reuse = true },
		func(r *links.CreateRequest) { r.FindExisting = &links.FindExisting{} },
	} {
		_, err := open.Links.Create(t.Context(), auth.Principal{}, requestWith(apply))
		servicetest.WantError(t, err, errs.KindForbidden, "takes only url, title and expiresAt")
	}
}

func TestRateLimitAllowsAWholeBatchOrNone(t *testing.T) {
	site := servicetest.New(t, func(c *service.Config) { c.UserRate = ratelimit.Rate{N: 3, Per: time.Hour} })
	ana := site.AddMember("ana")
	create := func(p auth.Principal, valid, invalid int) error {
		requests := slices.Repeat([]links.CreateRequest{generated()}, valid)
		_, err := site.Links.CreateBatch(t.Context(), p, append(requests, make([]links.CreateRequest, invalid)...))
		return err
	}

	servicetest.WantError(t, create(ana, 4, 0), errs.KindRateLimited, "send at most 3")
	servicetest.Check(t, create(ana, 2, 5)) // invalid requests are not charged
	servicetest.WantError(t, create(ana, 2, 0), errs.KindRateLimited, "3/h, is reached")
	servicetest.Check(t, create(ana, 1, 0))
	servicetest.Check(t, create(site.AddMember("ben"), 3, 0))
}

func TestEditChangesAllFieldsOrNone(t *testing.T) {
	site := servicetest.New(t)
	ref := link.Ref{Code: "sale"}
	site.AddLink(site.Admin, "sale", links.Fields{Title: new("Before"), Tags: &[]string{"red"}})

	_, err := site.Links.Edit(t.Context(), site.Admin, ref, links.Fields{Title: new("Lost"), Tags: &[]string{""}})
	servicetest.WantError(t, err, errs.KindInvalid, "tags")
	must(site.Links.Edit(t.Context(), site.Admin, ref, links.Fields{Tags: new([]string)}))

	if l := must(site.Links.Get(t.Context(), site.Admin, ref)); l.Title != "Before" || len(l.Tags) != 0 {
		t.Errorf("the link has the title %q and the tags %q", l.Title, l.Tags)
	}
}

func TestNewURLUnderASplitIsRejected(t *testing.T) {
	site := servicetest.New(t)
	split := links.OptionFields{Split: &[]link.Variant{{URL: "https://example.com/a", Weight: 1}}}
	site.AddLink(site.Admin, "sale", links.Fields{OptionFields: split})

	fields := links.Fields{URL: new("https://example.com/unseen")}
	_, err := site.Links.Edit(t.Context(), site.Admin, link.Ref{Code: "sale"}, fields)
	servicetest.WantError(t, err, errs.KindInvalid, "url: gets no visits")
}

func TestOnlyTheOwnerAndAdminsReachALink(t *testing.T) {
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	ben := site.AddMember("ben")
	ref := link.Ref{Code: "sale"}
	site.AddLink(ana, "sale", links.Fields{})

	_, getErr := site.Links.Get(t.Context(), ben, ref)
	_, editErr := site.Links.Edit(t.Context(), ben, ref, links.Fields{Title: new("Mine")})
	for _, err := range []error{getErr, editErr, site.Links.Delete(t.Context(), ben, ref)} {
		if !errors.Is(err, link.ErrNotFound) {
			t.Errorf("another member gets %v", err)
		}
	}

	servicetest.Check(t, site.Links.Delete(t.Context(), site.Admin, ref))
	_, err := site.Links.Create(t.Context(), ben, aliased("sale"))
	servicetest.WantError(t, err, errs.KindConflict, "is taken")
	site.AddLink(ana, "sale", links.Fields{}) // the code stayed reserved for her
}

func TestOnlyAnAdminLocksALinkOrChangesALockedOne(t *testing.T) {
	site := servicetest.New(t)
	ana := site.AddMember("ana")
	ref := link.Ref{Code: "sale"}
	site.AddLink(ana, "sale", links.Fields{})
	edit := func(p auth.Principal, fields links.Fields) error {
		_, err := site.Links.Edit(t.Context(), p, ref, fields)
		return err
	}

	servicetest.WantError(t, edit(ana, links.Fields{Locked: new(true)}), errs.KindForbidden, "only an admin can lock")
	servicetest.Check(t, edit(site.Admin, links.Fields{Locked: new(true)}))
	servicetest.WantError(t, edit(ana, links.Fields{Locked: new(false)}), errs.KindForbidden, "has locked this link")
	servicetest.WantError(t, site.Links.Delete(t.Context(), ana, ref), errs.KindForbidden, "has locked this link")
	servicetest.WantError(t, edit(site.Admin, links.Fields{Disabled: new(false)}), errs.KindInvalid, "unlock it too")
	if status := site.Links.Status(must(site.Links.Get(t.Context(), ana, ref))); status != link.StatusDisabled {
		t.Errorf("a locked link is %s", status)
	}
}

func TestWrongPasswordsAreLimitedForEachAddress(t *testing.T) {
	site := servicetest.New(t)
	l := site.AddLink(site.Admin, "secret", links.Fields{OptionFields: links.OptionFields{Password: new("sesame")}})
	guess := func(address, password string) error {
		return site.Links.VerifyPassword(t.Context(), &l.Route, from(address), password)
	}
	servicetest.Check(t, guess("203.0.113.1", "sesame"))
	servicetest.WantError(t, guess("203.0.113.2", "wrong"), errs.KindForbidden, "not the password")

	// A malformed hash matches nothing at once, which makes the remaining guesses quick.
	quick := link.Route{ID: l.ID, Options: &link.Options{PasswordHash: "malformed"}}
	for range 9 {
		err := site.Links.VerifyPassword(t.Context(), &quick, from("203.0.113.2"), "wrong")
		servicetest.WantError(t, err, errs.KindForbidden, "not the password")
	}
	servicetest.WantError(t, guess("203.0.113.2", "sesame"), errs.KindRateLimited, "too many wrong passwords")
	servicetest.Check(t, guess("203.0.113.1", "sesame"))

	removal := links.Fields{OptionFields: links.OptionFields{Password: new("")}}
	edited := must(site.Links.Edit(t.Context(), site.Admin, link.Ref{Code: "secret"}, removal))
	if edited.Options != nil {
		t.Errorf("without its password the link has the options %+v", edited.Options)
	}
}
