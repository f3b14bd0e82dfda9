// Package load generates the HTTP requests of the benchmark, and sends them.
//
// A sequence of requests is a list of Columns. Each Column supplies one stretch of every raw request, such as the
// request line or the Referer header, so that millions of different requests take little memory. Visits returns the
// columns of realistic visits to links, and Creates returns the column of calls that create links.
//
// There are two load generators, which send the same bytes and both give a Result:
//   - wrk sends requests as fast as the server answers them. A WrkScript holds the files that it replays.
//   - A Stream sends them at a fixed rate with vegeta, from inside this process.
//
// Two more serve the measurements of TLS. h2load sends H2Visits over HTTP/2, and Handshakes opens a connection for each
// visit. They report no latencies.
//
// Pinning a generator to a core and measuring the server are left to package harness.
package load
