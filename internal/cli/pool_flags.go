package cli

import (
	"errors"
	"fmt"

	"atajo/internal/storage/sqldb"
)

// checkPoolSizes validates --database-connections and --lookup-connections. A flag that was not given is nil.
func checkPoolSizes(total, lookups *int, database postgresURL) error {
	switch {
	case lookups != nil && *lookups < 1:
		return errors.New("--lookup-connections: must be 1 or more")
	case total == nil:
		return nil
	case *total < sqldb.MinConnections:
		return fmt.Errorf("--database-connections: must be %d or more; for fewer, put PgBouncer in front of PostgreSQL",
			sqldb.MinConnections)
	case lookups != nil && *total < *lookups+sqldb.MinOtherConnections:
		return fmt.Errorf("--database-connections: must be %d or more, which is --lookup-connections and %d for "+
			"other work", *lookups+sqldb.MinOtherConnections, sqldb.MinOtherConnections)
	case database == "":
		return errors.New("--database-connections: needs --database, since it is for PostgreSQL")
	}
	return nil
}

// valueOrZero returns the value of an optional flag, or 0 if it was not given.
func valueOrZero(flag *int) int {
	if flag == nil {
		return 0
	}
	return *flag
}
