package sandbox_test

import (
	"encoding/json"
	"testing"

	"felipe/internal/sandbox"
)

func TestPoints(t *testing.T) {
	// 1 list of repositories, 100 of issues and 5,000 of labels, as in GitHub's own worked example.
	const query = `query Labels($size: Int!, $labels: Int = 60) {
	  viewer { repositories(first: $size) { nodes { issues(last: 50) @include(if: true) { nodes { ...Tags } } } } } }
	fragment Tags on Issue { ... on Issue { labels(first: $labels) { nodes { name } } } }`
	for size, want := range map[int]int{100: 51, 1: 1} {
		body, err := json.Marshal(map[string]any{"query": query, "variables": map[string]int{"size": size}})
		if got := (sandbox.Request{Body: string(body)}).Points(); got != want || err != nil {
			t.Errorf("%d repositories cost %d points, want %d (%v)", size, got, want, err)
		}
	}
}
