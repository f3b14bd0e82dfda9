// Package clickhouse keeps single clicks in a ClickHouse table, and answers queries of them.
//
// A [Client] speaks ClickHouse's HTTP interface, and a [Table] holds the SQL. The table replaces rows that have the
// same key, and every query reads it with FINAL, so a click that is inserted twice counts once.
//
// Text from users reaches ClickHouse only as a query parameter or as a row of data. The SQL holds nothing variable but
// integers that this package has formatted, and names of databases and tables that it has checked.
//
// Package eventlog decides which table is in use, and what is inserted and deleted when.
package clickhouse
