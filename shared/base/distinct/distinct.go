// Package distinct drops the repeats of a list, and keeps its order.
package distinct

// Of returns the first of each item, in a new list. It is nil for no items.
func Of[T comparable](items []T) []T { return By(items, func(item T) T { return item }) }

// By is [Of] for items that are the same if their keys are.
func By[T any, K comparable](items []T, key func(T) K) (kept []T) {
	seen := make(map[K]bool, len(items))
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k], kept = true, append(kept, item)
		}
	}
	return kept
}
