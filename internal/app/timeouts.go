package app

import "time"

// This file is about starting and stopping. The timeouts of requests on the public port are in http/server, and
// in httpx.RequestTimeout.
//
// Start-up and shutdown have no overall timeout. Each component limits its own step, with the setting or constant that
// is named here.
//
// Start-up timeouts:
//
//   - Connecting to PostgreSQL: connect_timeout in the URL, or else defaultConnectTimeout in storage/sqldb.
//   - Waiting for a locked SQLite file: defaultBusyTimeout in storage/sqldb.
//   - The first probe of Redis: probeTimeout in storage/redis. The server starts even if the probe fails.
//
// Shutdown timeouts, in the order of the steps:
//
//  1. /-/ready answers 503 while requests are still served: ServerConfig.ShutdownDelay, from --shutdown-delay.
//  2. Orders of certificates are given up: lastSaveTimeout in service/certificates. Then running requests finish:
//     shutdownTimeout in http/server.
//  3. The last uses of API keys are written: lastKeyUseTimeout in service/accounts.
//  4. The last clicks are delivered: shutdownTimeout in clicks/ingest. Any that remain stay in the spool.
//  5. The Kafka consumer leaves its group: leaveGroupTimeout in storage/kafka.
//  6. The last clicks are shipped to ClickHouse: lastShipmentTimeout in clicks/eventlog.
//  7. The last log lines are written: logFlushTimeout in cli.
//
// The grace period in deploy/kubernetes must be longer than their sum.
//
// A second SIGINT or SIGTERM skips the remaining steps; see cmd/atajo.

// The timeouts of the ops server, which serves metrics and profiles.
const (
	opsReadTimeout  = 10 * time.Second
	opsWriteTimeout = time.Minute
	opsIdleTimeout  = 2 * time.Minute
)
