// Package visitor works out who made a request, from its IP address and headers.
// It does no I/O.
//
//   - [Proxies] finds the client's address behind reverse proxies.
//   - [AgentParser] tells bots from people by the User-Agent header, and names a
//     person's browser, operating system and device, and the app of an in-app browser.
//   - [ReferrerHost], [CountryCode] and [Language] each reduce one header to a
//     short value for statistics or for a link's rules.
//   - [SplitHash] assigns a visitor to a variant of a split.
//
// Headers come from anonymous clients, and are read on every redirect or click.
// The functions here therefore accept any bytes, and do not allocate for the
// headers that browsers usually send.
package visitor
