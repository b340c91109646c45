package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"felipe/internal/text"
)

//go:embed page.html
var pageSource string

// A bar is one row of a chart. Its lengths are percentages of the longest.
type bar struct {
	Label string
	Count int
	Share float64
}

// A column is one stretch of time. Its lengths are percentages of the chart.
type column struct {
	Title                            string
	X, Width                         float64
	Stood, Overridden, HandedOver    float64
	StoodY, OverriddenY, HandedOverY float64
}

type timeline struct {
	Step, First, Last string
	Most              int
	Columns           []column
}

func scaled(bars []bar) []bar {
	most := 1
	for _, b := range bars {
		most = max(most, b.Count)
	}
	for i := range bars {
		bars[i].Share = 100 * float64(bars[i].Count) / float64(most)
	}
	return bars
}

func (r Report) byKind() []bar {
	var bars []bar
	for _, kind := range kinds {
		if r.Kinds[kind] > 0 {
			bars = append(bars, bar{Label: kind, Count: r.Kinds[kind]})
		}
	}
	return scaled(bars)
}

func (r Report) byWait() []bar {
	limits := []time.Duration{2 * time.Hour, 8 * time.Hour, day, 3 * day, 7 * day}
	bars := []bar{
		{Label: "under 2 hours"},
		{Label: "2 to 8 hours"},
		{Label: "8 to 24 hours"},
		{Label: "1 to 3 days"},
		{Label: "3 to 7 days"},
		{Label: "longer"},
	}
	for _, seconds := range r.Waits {
		at, _ := slices.BinarySearch(limits, time.Duration(seconds+1)*time.Second)
		bars[at].Count++
	}
	return scaled(bars)
}

// overTime counts by the hour, by the day, or by as many days as keep the columns wide enough for a phone.
func (r Report) overTime() timeline {
	const maxColumns = 45
	length := r.Until.Sub(r.Since)
	step, layout, start := (length/maxColumns).Truncate(day)+day, "2 Jan 2006", r.Since.Truncate(day)
	if length <= maxColumns*time.Hour {
		step, layout, start = time.Hour, "2 Jan 15:04", r.Since.Truncate(time.Hour)
	}
	type count struct{ stood, overridden, handedOver int }
	counts := make([]count, max(r.Until.Sub(start)/step, 0)+1)
	t := timeline{
		Step:  strings.TrimPrefix(text.Span(step), "1 "),
		First: start.Format(layout),
		Last:  r.Until.Format(layout),
		Most:  1,
	}
	if step == day {
		t.Step = "day"
	}
	for _, d := range r.Decisions {
		c := &counts[min(int(d.At.Sub(start)/step), len(counts)-1)]
		switch {
		case d.Overridden:
			c.overridden++
		case d.ForPerson():
			c.handedOver++
		default:
			c.stood++
		}
		t.Most = max(t.Most, c.stood+c.overridden+c.handedOver)
	}
	slot, unit := 100/float64(len(counts)), 100/float64(t.Most)
	for i, c := range counts {
		col := column{
			Title: fmt.Sprintf("%s: %d decided, %d left to a person, %d overridden",
				start.Add(time.Duration(i)*step).Format(layout), c.stood, c.handedOver, c.overridden),
			X:          slot * (float64(i) + 0.12),
			Width:      slot * 0.76,
			Stood:      unit * float64(c.stood),
			HandedOver: unit * float64(c.handedOver),
			Overridden: unit * float64(c.overridden),
		}
		col.StoodY = 100 - col.Stood
		col.HandedOverY = col.StoodY - col.HandedOver
		col.OverriddenY = col.HandedOverY - col.Overridden
		t.Columns = append(t.Columns, col)
	}
	return t
}

// ForPerson reports whether Felipe left the last word to an operator.
func (d Decision) ForPerson() bool {
	return d.Kind == "defer" || d.Kind == advice
}

var page = template.Must(template.New("page").Funcs(template.FuncMap{
	"line":    text.Line,
	"percent": func(f float64) string { return fmt.Sprintf("%.2f%%", max(f, 0)) },
}).Parse(pageSource))

// HTML is the report as one page, which runs no script and loads nothing.
func (r Report) HTML() (string, error) {
	var b strings.Builder
	err := page.Execute(&b, struct {
		Report
		Period         string
		Figures        []figure
		ByKind, ByWait []bar
		OverTime       timeline
	}{r, r.period(), r.figures(), r.byKind(), r.byWait(), r.overTime()})
	return b.String(), err
}
