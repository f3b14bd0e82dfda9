package cli

import (
	"runtime"
	"runtime/debug"
)

type versionCommand struct{ jsonFlag }

func (cmd *versionCommand) Run(c console) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	result := jsonObject{"version": version(), "commit": commit(), "go": runtime.Version(), "platform": platform}
	return cmd.printer(c).printResult(result,
		"atajo %s (commit %s, %s, %s)", version(), commit(), runtime.Version(), platform)
}

// version returns the module version that Go recorded in the binary, which it derives from a Git tag or commit. It
// returns "dev" if there is none.
func version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok || build.Main.Version == "" || build.Main.Version == "(devel)" {
		return "dev"
	}
	return build.Main.Version
}

// commit returns the abbreviated hash of the Git commit from which the binary was built, or "unknown".
func commit() string {
	const abbreviatedLength = 12
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			return setting.Value[:min(abbreviatedLength, len(setting.Value))]
		}
	}
	return "unknown"
}
