package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"atajo/internal/core/link"
	"atajo/internal/http/api"
	"atajo/internal/service/links"
)

// bulkFlags are the flags of every command that changes many links.
type bulkFlags struct {
	DryRun bool `help:"Only count the links that would change."`
	Yes    bool `short:"y" env:"ATAJO_BULK_YES" help:"Do not ask first."`
}

// bulkVerb words what a command does to links, as in "delete" and "Deleted".
type bulkVerb struct{ present, past string }

// run makes a change after the user has agreed to the count of its dry run, and prints the result. It returns an error
// if any link has failed.
func (f bulkFlags) run(
	ctx context.Context, c console, env commandEnv, verb bulkVerb, change func(dryRun bool) (links.BulkResult, error),
) error {
	isDryRun := f.DryRun || !f.Yes
	result, err := change(isDryRun)
	if err != nil {
		return err
	}
	if isDryRun && !f.DryRun && result.Changed > 0 {
		if err := askToGoOn(ctx, c, "This will "+verb.present+" "+describeChanged(result)+"."); err != nil {
			return err
		}
		result, err = change(false)
		if err != nil {
			return err
		}
	}

	summary := verb.past + " " + describeChanged(result) + "."
	if f.DryRun {
		summary = "This would " + verb.present + " " + describeChanged(result) + "."
	}
	if err := env.printResult(api.ShowBulkResult(result, f.DryRun), "%s", summary); err != nil {
		return err
	}
	return reportBulkFailures(c, result)
}

// reportBulkFailures lists the links that could not be changed, and returns an error if there are any.
func reportBulkFailures(c console, result links.BulkResult) error {
	if result.Failed == 0 {
		return nil
	}
	for _, e := range result.Errors {
		newStatusLine(c.stderr).println(fmt.Sprintf("%s/%s: %s", e.Ref.Domain, e.Ref.Code, e.Err))
	}
	return fmt.Errorf("%s could not be changed", link.Count{Total: int(result.Failed)})
}

// describeChanged returns a text such as "3 links" or "3 of 5 links".
func describeChanged(result links.BulkResult) string {
	matched := link.Count{Total: int(result.Matched)}.String()
	if result.Changed == result.Matched {
		return matched
	}
	return humanize.Comma(result.Changed) + " of " + matched
}

// askToGoOn returns an error unless the user agrees to what a sentence announces. A script cannot be asked.
func askToGoOn(ctx context.Context, c console, sentence string) error {
	if file, isFile := c.stdin.(*os.File); isFile && !isTerminal(file) {
		return newUsageError(sentence + " Add --yes to go on.")
	}
	fmt.Fprint(c.stderr, sentence+" Go on? [y/N] ")
	answers := make(chan string, 1)
	go func() { // A read cannot be interrupted, and Ctrl-C must end the command.
		line, _ := bufio.NewReader(c.stdin).ReadString('\n') // An error leaves no answer, which means no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed")
}
