package transfer

import (
	"strings"
	"text/template/parse"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/importer"
)

// readGolinkTarget sets the target and ForwardPath of a link from golink. That adds the rest of a visit's path to a
// plain target, and expands any other as a Go template, in which .Path is that rest.
func readGolinkTarget(cells *rowReader, parsed *parsedRow, record *importer.Record, a address) {
	mayForward := a.code != "" && (record.Options.ForwardPath || cells.firstFilled(fieldForwardPath) == nil)
	record.Options.ForwardPath = mayForward
	if !strings.Contains(record.URL, "{{") {
		return
	}

	template := record.URL
	bare, ok := expandGolinkTemplate(template, "")
	if !ok {
		cells.fail(errs.Invalid("url", "is a template that needs more than the path; give the link a plain target"))
		return
	}
	withPath, ok := expandGolinkTemplate(template, link.PathPlaceholder)
	record.URL = bare
	switch {
	case !mayForward:
	case ok && withPath == bare+"/"+link.PathPlaceholder && !strings.ContainsAny(bare, "?#"):
		// A link adds the path in this way without a placeholder.
	case ok && withPath != bare && link.WithoutPathPlaceholder(withPath) == bare:
		record.URL = withPath
	default:
		record.Options.ForwardPath = false
		parsed.noteChange("the link forwards no path, because its template does more than insert one; "+
			"it leads to %.200s", bare)
	}
}

// expandGolinkTemplate returns the target for a visit with the given rest of its path. ok is false if that depends on
// anything else. The template is not executed, because one from a file could run for any length of time.
func expandGolinkTemplate(template, path string) (target string, ok bool) {
	if len(template) > link.MaxTargetBytes {
		return "", false
	}
	tree := parse.New("target")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(template, "", "", map[string]*parse.Tree{}); err != nil {
		return "", false
	}
	expander := golinkExpander{path: path}
	ok = expander.expand(tree.Root, false)
	return expander.target.String(), ok
}

// golinkExpander writes the text of a template whose actions only insert the path, or ask whether there is one.
type golinkExpander struct {
	path   string
	target strings.Builder
}

// expand reports whether it has understood every node. dotIsPath is true inside {{with .Path}}.
func (e *golinkExpander) expand(list *parse.ListNode, dotIsPath bool) bool {
	if list == nil {
		return true
	}
	for _, node := range list.Nodes {
		ok := false
		switch node := node.(type) {
		case *parse.TextNode:
			e.target.Write(node.Text)
			ok = true
		case *parse.ActionNode:
			e.target.WriteString(e.path)
			ok = e.yieldsPath(node.Pipe, dotIsPath)
		case *parse.IfNode:
			ok = e.expandBranch(&node.BranchNode, dotIsPath)
		case *parse.WithNode:
			ok = e.expandBranch(&node.BranchNode, dotIsPath)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (e *golinkExpander) expandBranch(branch *parse.BranchNode, dotIsPath bool) bool {
	switch {
	case !e.yieldsPath(branch.Pipe, dotIsPath):
		return false
	case e.path == "":
		return e.expand(branch.ElseList, dotIsPath)
	default:
		return e.expand(branch.List, dotIsPath || branch.NodeType == parse.NodeWith)
	}
}

// yieldsPath reports whether the value of a pipeline is the path, perhaps escaped, as a link escapes it too.
func (e *golinkExpander) yieldsPath(pipe *parse.PipeNode, dotIsPath bool) bool {
	paths := 0
	for _, command := range pipe.Cmds {
		for _, argument := range command.Args {
			switch word := argument.String(); {
			case word == ".Path", word == "$.Path", word == "." && dotIsPath:
				paths++
			case word == "PathEscape", word == "QueryEscape", word == "urlquery":
			case e.path == "" && (word == "ToLower" || word == "ToUpper"):
			default:
				return false
			}
		}
	}
	return paths == 1 && len(pipe.Decl) == 0
}
