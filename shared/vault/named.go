package vault

import "regexp"

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

// ValidName reports whether a secret may have this name. Writing and resolving share the rule.
func ValidName(name string) bool { return namePattern.MatchString(name) }
