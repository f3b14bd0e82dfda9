package cli

import (
	"testing"

	"atajo/internal/app"
)

func TestCommandOnPostgreSQLUsesADataFolderOnlyIfOneIsGiven(t *testing.T) {
	t.Parallel()
	const url = "postgres://db.example/atajo"
	given := dataFlag{DataDir: "given"}
	for flags, want := range map[storageFlags]app.Storage{
		{}:                               {DataDir: defaultDataDir},
		{dataFlag: given}:                {DataDir: "given"},
		{Database: url}:                  {PostgresURL: url},
		{dataFlag: given, Database: url}: {DataDir: "given", PostgresURL: url},
	} {
		if got := flags.storage(); got != want {
			t.Errorf("%+v gave %+v, want %+v", flags, got, want)
		}
	}
}
