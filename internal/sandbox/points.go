package sandbox

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	definition = regexp.MustCompile(`\bfragment (\w+) on \w+`)
	// A spread, arguments, or a brace.
	queryToken = regexp.MustCompile(`\.\.\.\w+|\([^)]*\)|[{}]`)
	pageSize   = regexp.MustCompile(`\b(?:first|last): (\$?\w+)`)
	defaulted  = regexp.MustCompile(`(\$\w+): Int = (\d+)`)
)

// Points is what a GraphQL request costs by GitHub's formula: a hundredth of the requests that filling every page
// of every list would take, and at least one. Parts that a directive switches off count too. It is zero for any
// other request.
func (r Request) Points() int {
	var in struct {
		Query     string
		Variables map[string]json.RawMessage
	}
	if json.Unmarshal([]byte(r.Body), &in) != nil || in.Query == "" {
		return 0
	}
	m := meter{sizes: map[string]string{}, fragments: map[string]string{}}
	for _, d := range defaulted.FindAllStringSubmatch(in.Query, -1) {
		m.sizes[d[1]] = d[2]
	}
	for name, value := range in.Variables {
		m.sizes["$"+name] = string(value)
	}
	bodies := definition.Split(in.Query, -1)
	for i, d := range definition.FindAllStringSubmatch(in.Query, -1) {
		m.fragments[d[1]] = bodies[i+1]
	}
	return max(1, int(math.Round(float64(m.requests(bodies[0]))/100)))
}

type meter struct{ sizes, fragments map[string]string }

func (m meter) requests(selection string) (total int) {
	times := []int{1} // how often each open selection is filled
	size := 1         // of the field whose selection opens next
	for _, token := range queryToken.FindAllString(selection, -1) {
		here := times[len(times)-1]
		switch page := pageSize.FindStringSubmatch(token); {
		case token == "{":
			times, size = append(times, here*size), 1
		case token == "}":
			times = times[:len(times)-1]
		case page != nil:
			size, _ = strconv.Atoi(cmp.Or(m.sizes[page[1]], page[1]))
			total += here
		case strings.HasPrefix(token, "..."):
			total += here * m.requests(m.fragments[token[3:]])
		}
	}
	return total
}
