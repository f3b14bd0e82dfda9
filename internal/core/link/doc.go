// Package link defines the values that describe a short link, and the rules for
// its code and its target. It does no I/O.
//
// A short URL consists of a [Domain] and a code, and redirects to a target.
//
//   - A [Route] is what a redirect needs to know about a link, and is what caches
//     hold. A [Link] adds what only its owner sees, such as the title and the
//     number of clicks. Most links have no [Options]; those add a click limit, a
//     password, or rules and splits that choose a target for each [VisitorTraits].
//   - A code is generated, chosen by a user (an alias), or imported. [CheckAlias]
//     and [CheckImported] validate the last two, and [Fold] makes aliases match
//     in any case. A [Key] is the form in which a code is looked up.
//   - [ParseTarget] validates a target URL and gives the form that is stored.
//   - A [Policy] holds the settings that apply to all links: the domains, the
//     blocked hosts and the suspended users.
//   - [Change], [Feed] and [Version] describe the change feed, from which each
//     node learns which of its cached routes are stale.
package link
