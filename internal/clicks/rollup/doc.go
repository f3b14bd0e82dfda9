// Package rollup runs the background jobs that keep click statistics compact.
//
// Recording a batch of clicks only appends its details to a pending table, which is divided into shards. The
// [Worker] merges those details into rollups, which are one row for each link and hour. The [Pruner] deletes rows
// that have passed their retention, and builds the daily rollups.
//
// The SQL is in package sqldb. This package decides when it runs, and throttles each job to a tenth of the time.
package rollup
