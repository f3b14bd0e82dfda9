// Package dataset makes the links that the benchmark runs on. Everything comes from a random number generator that
// the caller supplies, so one seed gives the same URLs, titles and tags in every run.
//
// There are three sources of links:
//   - RandomLinks returns links for a scenario to create through the API.
//   - A Database has its links written straight to its tables, for sizes that would take too long through the API.
//   - ImportRows returns links as another shortener would export them.
//
// A BlockGenerator makes blocklists, and links to visit beside them.
package dataset
