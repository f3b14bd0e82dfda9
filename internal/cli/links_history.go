package cli

import (
	"context"
	"fmt"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/http/api"
	"atajo/internal/service/links"
)

// changedLinkArg is linkArg for a command that changes the link.
type changedLinkArg struct {
	linkArg
	IfVersion *int64 `placeholder:"N" help:"Fail unless the link is still at this version."`
}

func (a changedLinkArg) precondition() links.Precondition {
	if a.IfVersion == nil {
		return links.Unconditional
	}
	return links.IfVersion(*a.IfVersion)
}

// editLink changes the link that the argument names, and returns the result.
func (a changedLinkArg) editLink(ctx context.Context, env commandEnv, fields links.Fields) (*link.Link, error) {
	l, err := env.Links.EditIf(ctx, env.principal, a.ref(env), fields, a.precondition())
	return l, a.explainNotFound(err)
}

type linksHistory struct {
	linkArg
	pageFlags
}

func (cmd *linksHistory) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		l, err := cmd.getLink(ctx, env)
		if err != nil {
			return err
		}
		page, err := env.Links.History(ctx, env.principal, l, cmd.pageRequest())
		if err != nil {
			return cmd.explainNotFound(err)
		}
		return printLog(c, env.printer, page, api.ShowLinkVersion, formatVersion)
	})
}

func formatVersion(v audit.Version) string {
	heading := fmt.Sprintf("Version %d  %s  %s", v.Number, formatLocalTime(v.At), formatActor(v.Actor))
	return heading + formatRevert(v.RevertedTo) + formatChanges(v.Changes)
}

// formatRevert returns the end of a heading for a revert to a version, or "" if that is 0.
func formatRevert(version int64) string {
	if version == 0 {
		return ""
	}
	return fmt.Sprintf("  reverted to version %d", version)
}

type linksRevert struct {
	changedLinkArg
	Version int64 `arg:"" help:"The version whose fields to put back."`
}

func (cmd *linksRevert) Run(ctx context.Context, c console, parent *linksCommand) error {
	return parent.withServices(ctx, c, func(env commandEnv) error {
		l, err := env.Links.Revert(ctx, env.principal, cmd.ref(env), cmd.Version, cmd.precondition())
		if err != nil {
			return cmd.explainNotFound(err)
		}
		return env.printLink(l)
	})
}
