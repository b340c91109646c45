package risk

import "fmt"

// A hit is something that a detector found in one version of a file.
type hit struct {
	span
	what string
	key  string // tells it from other hits; if empty, the lines that it stands on do
}

// A located is a hit with its file.
type located struct {
	hit
	in     *source
	edit   int  // the file's index in the change
	paired bool // with the same hit in the other version
}

// introduced returns the hits that the files have after the change, less those that they had before it.
func introduced(edits []edit, signal Signal, detect func(*source) []hit) []Finding {
	locate := func(side func(edit) *source) (all []*located) {
		for i, e := range edits {
			for _, h := range detect(side(e)) {
				all = append(all, &located{hit: h, in: side(e), edit: i})
			}
		}
		return all
	}
	after := locate(func(e edit) *source { return e.after })
	if len(after) == 0 {
		return nil
	}
	before := locate(func(e edit) *source { return e.before })

	// Untouched lines account for the old hits first, so that the finding names the new line.
	pair(before, after, func(h *located) (string, bool) { return h.in.keyOf(h.hit), !h.in.isChanged(h.span) })
	pair(before, after, func(h *located) (string, bool) { return h.in.keyOf(h.hit), true })
	// A check that was off stays so when the rest of its line changes. Another address or table is another risk.
	if signal == TLS || signal == WeakenedTests {
		pair(before, after, func(h *located) (string, bool) {
			block := h.in.lines[h.in.lineAt(h.end)].block
			return fmt.Sprint(h.edit, block, " ", stripFormatting(h.of(h.in.code))), block != 0
		})
	}
	var findings []Finding
	for _, h := range after {
		if !h.paired {
			findings = append(findings, h.in.finding(signal, h.hit))
		}
	}
	return findings
}

// pair marks hits from before and after the change that have the same key, one for one.
func pair(before, after []*located, keyOf func(*located) (key string, ok bool)) {
	old := map[string][]*located{}
	for _, h := range before {
		if key, ok := keyOf(h); ok && !h.paired {
			old[key] = append(old[key], h)
		}
	}
	for _, h := range after {
		if key, ok := keyOf(h); ok && !h.paired && len(old[key]) > 0 {
			h.paired, old[key][0].paired = true, true
			old[key] = old[key][1:]
		}
	}
}
