package toolbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bancada/shared/knowledge/analysis"
	"bancada/shared/tool"
)

// rank returns the tools that a query names, or else those that have one of its words, best first.
func rank(tools []tool.Tool, query string) []tool.Tool {
	asked := strings.FieldsFunc(query, func(r rune) bool { return strings.ContainsRune(" \n,;\"'`", r) })
	if named := slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool { return !slices.Contains(asked, t.Name) }); len(named) > 0 {
		return named
	}
	var sample strings.Builder
	for i := 0; i < len(tools); i += 1 + len(tools)/50 {
		fmt.Fprintf(&sample, "%.300s\n", tools[i].Description)
	}
	analyzer := analysis.For(analysis.Guess(sample.String()))
	// A word of the name or the label says what a tool is for, and one of the description may only mention it.
	scores := make([]float64, len(tools))
	addScores(scores, 2, analyzer, query, func(i int) string { return strings.TrimPrefix(tools[i].Name, "http_") + " " + tools[i].Label })
	addScores(scores, 1, analyzer, query, func(i int) string { return tools[i].Description })
	var order []int
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	ranked := make([]tool.Tool, len(order))
	for i, at := range order {
		ranked[i] = tools[at]
	}
	return ranked
}

// addScores adds the BM25 score of one field of each tool, times a weight.
func addScores(scores []float64, weight float64, analyzer *analysis.Analyzer, query string, field func(int) string) {
	const k1, b = 1.2, 0.75
	var terms []string
	for _, word := range analysis.Words(query) {
		if term := analyzer.Term(word); !analyzer.Common(word) && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	counts, lengths, total := make([]map[int]float64, len(terms)), make([]float64, len(scores)), 0.0
	for t := range counts {
		counts[t] = map[int]float64{}
	}
	for i := range scores {
		for _, word := range analysis.Words(field(i)) {
			if t := slices.Index(terms, analyzer.Term(word)); t >= 0 {
				counts[t][i]++
			}
			lengths[i]++
		}
		total += lengths[i]
	}
	n := float64(len(scores))
	for _, having := range counts {
		rarity := analysis.Rarity(len(having), len(scores))
		for i, count := range having {
			scores[i] += weight * rarity * count * (k1 + 1) / (count + k1*(1-b+b*lengths[i]*n/total))
		}
	}
}
