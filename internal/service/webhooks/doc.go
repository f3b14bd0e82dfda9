// Package webhooks manages webhooks, and delivers to them at least once and in order.
//
// There is no queue. A webhook has a position in the audit log and in the click feed, which moves when its endpoint
// answers with a 2xx. Each server runs a dispatcher, which takes the leases of webhooks that nobody serves, and runs a
// worker for each.
//
// A message's ID is a hash of the events in it, so whoever builds the same message gives it the same ID. A full message
// comes out the same from the same position. One that ends where the stream does would grow, so its length is saved
// before it is sent. A busy worker therefore writes about once a second, and after a crash its successor repeats that
// second's messages under their IDs.
//
// No body is stored. Of a message that has failed, the ID and the end are kept, and each retry reads its events again.
package webhooks
