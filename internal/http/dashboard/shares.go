package dashboard

import (
	"cmp"
	"fmt"
	"strconv"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/share"
	"atajo/internal/service/authz"
	"atajo/internal/service/shares"
	"atajo/internal/service/stats"
)

// sharesPage is the data of shares.html, which lists the shares of one user or team, or everybody's.
type sharesPage struct {
	listPage[*share.Share]
	Rows         []shareRow
	IsEverybodys bool
	NewShare     *newSecret // The share that was just made, or nil.
}

// shareRow is a share as its owner sees it.
type shareRow struct {
	*share.Share
	Subject     string // What it shows, such as "go.example/sale".
	SubjectPath string // The page with the same statistics.
	MakerName   string
	WhyStopped  string
	RevokePath  string // Empty unless the user may revoke it.
}

func (d *Dashboard) newShareRow(r *request, s *share.Share) shareRow {
	row := shareRow{Share: s, MakerName: shares.MakerName(s), WhyStopped: shares.WhyStopped(s)}
	if s.IsOfTag() {
		row.Subject = "the tag “" + s.Tag + "”"
		row.SubjectPath = withOwner(overviewPath, s.Owner.Name, stats.FilterTag, s.Tag)
	} else {
		l := &link.Link{Route: link.Route{Code: s.Link.Code}, DomainName: s.Link.Domain}
		row.Subject = d.linkName(l)
		row.SubjectPath = linkPath(l, "")
	}
	if authz.CanFor(r.principal, authz.ManageShares, s.Owner.ID) {
		row.RevokePath = fmt.Sprint(sharesPath, "/", s.ID, "/revoke")
	}
	return row
}

func (d *Dashboard) showShares(r *request) error {
	if err := r.checkParams([]string{ownerParam}, []string{afterParam, beforeParam}); err != nil {
		return err
	}
	owner := r.form.Get(ownerParam)
	listed, err := d.Shares.List(r.ctx, r.principal, owner, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	page := sharesPage{
		listPage:     newListPage(r, listed),
		IsEverybodys: owner == "" && authz.DefaultOwners(r.principal).All(),
		NewShare:     r.takeSecret(),
	}
	for _, s := range listed.Items {
		page.Rows = append(page.Rows, d.newShareRow(r, s))
	}
	return r.render("shares", page)
}

// SharePath returns the path of the form that shares the statistics of this page. It is empty unless they are those of
// one link or one tag, and the user may share them.
func (v view) SharePath(p reportPage) string {
	r := v.request
	if p.Link != nil {
		if p.Link.Owner == auth.NoOwner || !authz.CanFor(r.principal, authz.ManageShares, p.Link.Owner) {
			return ""
		}
		return linkPath(p.Link, "share")
	}
	tags := p.Address.query[stats.FilterTag]
	if len(tags) != 1 || !p.HasLog || !r.canForSelected(authz.ManageShares) {
		return ""
	}
	return withOwner(shareTagPath, r.selected.Name, stats.FilterTag, tags[0])
}

// shareFormPage is the data of share_new.html.
type shareFormPage struct {
	Subject    string
	CancelPath string
	IsOfTag    bool
	// AsksForOwner is true if the user has come from a tag's statistics over everybody's links.
	AsksForOwner bool
}

// shareSubject returns a request for the link or the tag that the URL names.
func (r *request) shareSubject() shares.Request {
	if ref := r.linkRef(); ref.Code != "" {
		return shares.Request{Link: ref}
	}
	query := r.http.URL.Query()
	return shares.Request{Tag: query.Get(stats.FilterTag), Owner: query.Get(ownerParam)}
}

func (d *Dashboard) showShareForm(r *request) error {
	subject := r.shareSubject()
	if subject.Tag != "" && subject.Owner == "" && authz.DefaultOwners(r.principal).All() {
		r.form.Set(ownerParam, cmp.Or(r.form.Get(ownerParam), r.principal.Account.Name))
		return r.render("share_new", shareFormPage{
			Subject:      d.newShareRow(r, &share.Share{Tag: subject.Tag}).Subject,
			CancelPath:   withOwner(overviewPath, "", stats.FilterTag, subject.Tag),
			IsOfTag:      true,
			AsksForOwner: true,
		})
	}
	planned, err := d.Shares.Plan(r.ctx, r.principal, subject)
	if err != nil {
		return r.refuse(err, refusal{Title: "This cannot be shared", Back: r.backTo(homePath, "links")})
	}
	r.selectIfTeam(planned.Owner)
	row := d.newShareRow(r, planned)
	page := shareFormPage{Subject: row.Subject, CancelPath: row.SubjectPath, IsOfTag: row.IsOfTag()}
	return r.render("share_new", page)
}

func (r *request) selectIfTeam(owner auth.Account) {
	if owner.IsTeam() {
		r.selected = selectedOwner{Account: owner}
	}
}

func (d *Dashboard) createShare(r *request) error {
	expiresAt, err := r.form.parseTime("expiresAt")
	if err != nil {
		return r.rejectForm(err, d.showShareForm)
	}
	request := r.shareSubject()
	request.Name = r.form.trimmed("name")
	request.ExpiresAt = expiresAt
	if request.Tag != "" && request.Owner == "" {
		request.Owner = r.form.trimmed(ownerParam)
	}
	created, url, err := d.Shares.Create(r.ctx, r.principal, request)
	if err != nil {
		return r.rejectForm(err, d.showShareForm)
	}
	r.selectIfTeam(created.Owner)
	return r.redirectWithSecret(withOwner(sharesPath, r.selected.Name), newSecret{Value: url})
}

// findShare returns the share that the request's path names. If it is a team's, it selects that team.
func (d *Dashboard) findShare(r *request) (shareRow, error) {
	id, _ := strconv.ParseInt(r.http.PathValue("id"), 10, 64) // A malformed ID gives 0, which no share has.
	found, err := d.Shares.GetToRevoke(r.ctx, r.principal, id)
	if err != nil {
		return shareRow{}, err
	}
	r.selectIfTeam(found.Owner)
	return d.newShareRow(r, found), nil
}

func (d *Dashboard) askToRevokeShare(r *request) error {
	row, err := d.findShare(r)
	if err != nil {
		return r.refuse(err, refusal{Title: "No such share", Back: r.backTo(sharesPath, "shares")})
	}
	page := confirmPage{
		Title: "Revoke this share of " + row.Subject + "?",
		Text: fmt.Sprintf("It was made on %s by %s. Its address stops working at once.",
			view{request: r}.Time(row.CreatedAt), row.MakerName),
		Button:     "Revoke the share",
		CancelPath: r.returnPath(withOwner(sharesPath, r.selected.Name)),
	}
	if row.Name != "" {
		page.Notes = []string{"Its heading is “" + row.Name + "”."}
	}
	return r.render("confirm", page)
}

func (d *Dashboard) revokeShare(r *request) error {
	row, err := d.findShare(r)
	if err != nil {
		return err
	}
	if err := d.Shares.Revoke(r.ctx, r.principal, row.ID); err != nil {
		return err
	}
	return r.redirect(r.returnPath(withOwner(sharesPath, r.selected.Name)), "Revoked the share of "+row.Subject+".")
}
