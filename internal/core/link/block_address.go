package link

import (
	"slices"
	"strings"
)

// A blocked URL is compared with a target part by part, after the functions in this file have brought both to one
// spelling. ParseTarget has already done that for the host, and has turned backslashes in the path into slashes.
// Blocks are stored in this spelling, so it must never change.

// hostOfURLBlocks returns the host under which the blocked URLs of a lower-case host are kept. Other subdomains than
// "www." often belong to other people.
func hostOfURLBlocks(host string) string {
	for strings.HasPrefix(host, "www.") {
		host = host[len("www."):]
	}
	return host
}

// splitTail cuts what follows the authority of a URL into its parts, without the "?" and the "#".
func splitTail(tail string) (path, query, fragment string) {
	tail, fragment, _ = strings.Cut(tail, "#")
	path, query, _ = strings.Cut(tail, "?")
	return path, query, fragment
}

// appendSegments appends the segments of a path to dst, which must be empty. It resolves "." and ".." as a browser
// does, and then drops empty segments, which most servers ignore.
func appendSegments(dst []string, path string) []string {
	for segment := range strings.SplitSeq(path, "/") {
		segment = normalizeEscapes(segment)
		switch {
		case segment != "." && segment != "..":
			dst = append(dst, segment)
		case segment == ".." && len(dst) > 0:
			dst = dst[:len(dst)-1]
		}
	}
	return slices.DeleteFunc(dst, func(segment string) bool { return segment == "" })
}

// sortedParameters returns the distinct "name=value" pairs of a query in order. Each of the routes counts as one more.
// Those start with "#", and therefore come first.
func sortedParameters(query string, routes []string) []string {
	parameters := routes
	for parameter := range strings.SplitSeq(query, "&") {
		if parameter != "" {
			parameters = append(parameters, normalizeEscapes(strings.ReplaceAll(parameter, "+", " ")))
		}
	}
	slices.Sort(parameters)
	return slices.Compact(parameters)
}

// routesOf returns the pages of a single-page application that a fragment names or lies under, the widest first. For
// "/a/b?c" and for "!a/b" they are "#/a" and "#/a/b". Any other fragment only names a place on a page, and has none.
func routesOf(fragment string) []string {
	const maxDepth = 16
	path, hasBang := strings.CutPrefix(cutAtAny(fragment, "?"), "!")
	if !hasBang && !strings.HasPrefix(path, "/") {
		return nil
	}
	segments := appendSegments(nil, path)
	var routes []string
	for depth := range min(len(segments), maxDepth) {
		routes = append(routes, "#/"+strings.Join(segments[:depth+1], "/"))
	}
	return routes
}

// narrowestRoute returns the last of routesOf in a list of its own, or nil.
func narrowestRoute(fragment string) []string {
	routes := routesOf(fragment)
	return routes[max(0, len(routes)-1):]
}

// normalizeEscapes percent-encodes exactly those bytes of a part of a URL for which isPlainInBlock is false.
func normalizeEscapes(part string) string {
	if !strings.ContainsFunc(part, func(r rune) bool { return !isPlainInBlock(r) }) {
		return part
	}
	var normalized []byte
	for _, c := range AppendUnescaped(nil, part) {
		if isPlainInBlock(rune(c)) {
			normalized = append(normalized, c)
		} else {
			normalized = appendPercentEncoded(normalized, c)
		}
	}
	return string(normalized)
}

// isPlainInBlock reports whether a character stands for itself in a block. All of them sort after "#".
func isPlainInBlock(r rune) bool {
	return isLowerAlphanumeric(r) || ('A' <= r && r <= 'Z') || strings.ContainsRune("-._~=@:,;$()", r)
}
