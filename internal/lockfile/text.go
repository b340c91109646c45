package lockfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"felipe/internal/text"
)

const (
	// Budget is the number of bytes that the summaries of one pull request may take together.
	Budget = 8000

	maxValue = 160 // bytes of one name, version or address
	maxNamed = 8   // packages named in one alert
	maxOther = 25  // lines of other differences, which mostly follow from the new versions
	// leftOutRoom is kept for the last line.
	leftOutRoom = 200
)

var (
	plainValue  = regexp.MustCompile(`^[\w@/.:+^~*=#%&?!(),…-]*$`)
	credentials = regexp.MustCompile(`(://)[^/\\?#\s]*@` +
		`|(?i)([?&][\w-]*(?:token|key|secret|signature|password)=)[^&#\s]*`)
	markup = strings.NewReplacer("<", `\x3c`, "`", `\x60`, `\u2026`, "…")
)

// show makes outside text one short, inert word. Anything but a plain name or address goes in quotes, with
// whatever is not ASCII spelt out, so that it passes neither for another name nor for the summary's own words.
func show(value string) string {
	value = text.Head(credentials.ReplaceAllString(value, "$1$2…"), maxValue)
	if plainValue.MatchString(value) {
		return value
	}
	return markup.Replace(strconv.QuoteToASCII(value))
}

type section struct {
	heading string
	lines   []string
	most    int // the most lines to write, if not zero
	spare   int // bytes to leave for the next section, up to half of the room
}

// Text writes the summary in at most limit bytes, the alarming first. However small the limit, it has a line of
// totals, and one that counts what it left out.
func (s Summary) Text(limit int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Packages: %d added, %d changed, %d removed. Alerts: %d.\n",
		len(s.Added), len(s.Changed), len(s.Removed), len(s.Alerts))
	var leftOut []string
	for _, part := range []section{
		{heading: "Alerts", lines: linesOf(interleaveKinds(s.Alerts))},
		{heading: "Added", lines: linesOf(s.Added), spare: sizeOf(linesOf(s.Changed))},
		{heading: "Changed", lines: linesOf(s.Changed)},
		{heading: "Removed", lines: linesOf(s.Removed)},
		{heading: "Other differences", lines: s.Other, most: maxOther},
	} {
		room := limit - leftOutRoom - b.Len()
		room -= min(part.spare, room/2)
		if left := len(part.lines) - part.write(&b, room); left > 0 {
			leftOut = append(leftOut, fmt.Sprintf("%d of %q", left, part.heading))
		}
	}
	if len(leftOut) > 0 {
		fmt.Fprintf(&b, "Lines left out for length: %s.\n", strings.Join(leftOut, ", "))
	}
	return b.String()
}

// write writes as many lines as fit in room bytes, and returns their number.
func (s section) write(b *strings.Builder, room int) int {
	heading := s.heading + ":\n"
	for i, line := range s.lines {
		next := heading + "- " + line + "\n"
		room -= len(next)
		if room < 0 || s.most > 0 && i == s.most {
			return i
		}
		b.WriteString(next)
		heading = ""
	}
	return len(s.lines)
}

func sizeOf(lines []string) int {
	return len(strings.Join(lines, "\n- ")) + len("Changed:\n- \n")
}

// interleaveKinds puts the first alert of each kind before the second of any, so that many of one kind hide no other.
func interleaveKinds(alerts []Alert) []Alert {
	var turns [][]Alert
	seen := map[AlertKind]int{}
	for _, a := range alerts {
		turn := seen[a.Kind]
		seen[a.Kind]++
		if turn == len(turns) {
			turns = append(turns, nil)
		}
		turns[turn] = append(turns[turn], a)
	}
	return slices.Concat(turns...)
}

func linesOf[T fmt.Stringer](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}

func (a Alert) String() string {
	return text.List(a.Packages, maxNamed) + ": " + a.Finding
}

func (c Change) String() string {
	from, to := text.List(c.From, maxNamed), text.List(c.To, maxNamed)
	line := c.Name + " " + cmp.Or(to, from)
	if from != "" && to != "" {
		line = c.Name + " " + from + " -> " + to
	}
	if c.Note != "" {
		line += " (" + c.Note + ")"
	}
	return line
}
