//go:build unix

package servers

import (
	"context"
	"errors"
	"strings"
)

// A group is several servers that form one service. Each method calls the
// [Server] method of the same name on every member, in order, and joins the errors.
type group []*Server

func (g group) Start(ctx context.Context) error {
	return g.each(func(s *Server) error { return s.Start(ctx) })
}

func (g group) Stop() error   { return g.each((*Server).Stop) }
func (g group) Kill() error   { return g.each((*Server).Kill) }
func (g group) Hang() error   { return g.each((*Server).Hang) }
func (g group) Resume() error { return g.each((*Server).Resume) }
func (g group) Close() error  { return g.each((*Server).Close) }

func (g group) LogTail() string {
	var tails []string
	for _, s := range g {
		tails = append(tails, s.LogTail())
	}
	return strings.Join(tails, "\n")
}

func (g group) each(do func(*Server) error) error {
	var errs []error
	for _, s := range g {
		errs = append(errs, do(s))
	}
	return errors.Join(errs...)
}
