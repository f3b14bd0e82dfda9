package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

type versionCommand struct{ jsonFlag }

func (cmd *versionCommand) Run(c console) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	return cmd.printer(c).report(map[string]string{"version": version(), "commit": commit(), "go": runtime.Version(), "platform": platform},
		"atajo %s (commit %s, %s, %s)", version(), commit(), runtime.Version(), platform)
}

// version returns the tag or commit that Go stamped into the build.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "dev"
}

func commit() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%.12s", setting.Value)
			}
		}
	}
	return "unknown"
}
