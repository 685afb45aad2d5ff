package chunk_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"bancada/shared/knowledge/chunk"
)

func TestChunksFollowHeadings(t *testing.T) {
	got := chunk.Split("Intro.\n\n# Shipping\n\nTwo days.\n\nBy road.\n\nAbroad\n------\n\n```\n# a comment\n```\n\n# Returns\n")
	want := []string{"Intro.", "# Shipping\n\nTwo days.\n\nBy road.", "# Shipping\n## Abroad\n\n```\n# a comment\n```", "# Returns"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachPartOfATableHasItsColumns(t *testing.T) {
	const head = "| City | Price |\n|---|---|\n"
	chunks := chunk.Split(head + strings.Repeat("| Recife | 15 |\n", 400))
	if len(chunks) < 2 || slices.ContainsFunc(chunks, func(c string) bool { return !strings.HasPrefix(c, head) || !strings.HasSuffix(c, "15 |") }) {
		t.Errorf("got %q", chunks)
	}
}

func TestNoTextIsLostAndNoChunkIsTooLong(t *testing.T) {
	pieces := []string{"word ", "ação ", "End. ", "\n", "\n\n", "句。", strings.Repeat("x", 700)}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for seed := range uint64(200) {
		rng, text := rand.New(rand.NewPCG(seed, 1)), ""
		for some := pieces[rng.IntN(len(pieces)):]; len(text) < 6000; {
			text += some[rng.IntN(len(some))]
		}
		chunks := chunk.Split(text)
		if squeeze(strings.Join(chunks, "")) != squeeze(text) {
			t.Fatalf("seed %d: the chunks are not the text", seed)
		}
		if slices.ContainsFunc(chunks, func(c string) bool { return utf8.RuneCountInString(c) > chunk.Max || !utf8.ValidString(c) }) {
			t.Fatalf("seed %d: a chunk is too long, or cuts a character", seed)
		}
	}
}
