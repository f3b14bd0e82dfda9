package link

// Ref refers to a link by the names that a user knows.
type Ref struct {
	Domain string // empty for the default domain
	Code   string
}
