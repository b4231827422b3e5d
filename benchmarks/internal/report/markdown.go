package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Markdown gives the tables, aligned so that they also read well in a terminal.
func (r Report) Markdown() string {
	var facts []string
	for _, fact := range r.Machine {
		facts = append(facts, fact[0]+": "+fact[1])
	}
	text := strings.Join(facts, "; ") + ".\n\n" +
		"Medians ± half the interquartile range. A × column is the ratio to the floor, or to the best peer, which it names.\n"
	for _, t := range r.Tables {
		text += "\n### " + t.title() + "\n\n"
		if t.Skipped != "" {
			text += "Skipped: " + t.Skipped + ".\n"
		} else {
			text += t.markdown()
		}
	}
	return text
}

func (t Table) title() string {
	return strings.NewReplacer("/conns=1/size=", ", 1 connection, ", "/conns=", ", ", "/size=", " connections, ",
		"/rate=", ", ", "/procs=", " requests/s, GOMAXPROCS ",
		"/topics=", ", ", "/subs=", " topics, each connection in ", "/inflight=", ", publishes in flight: ").Replace(t.Name)
}

func (t Table) markdown() string {
	names := []string{"server"}
	for _, s := range t.Series {
		names = append(names, s.Server)
	}
	columns := [][]string{names}
	add := func(title string, cell func(Series) string) {
		column := []string{title}
		for _, s := range t.Series {
			if len(s.Samples) == 0 {
				column = append(column, "failed")
			} else {
				column = append(column, cell(s))
			}
		}
		columns = append(columns, column)
	}
	compare := func(role Role, m Metric) {
		// A floor that keeps nothing for a connection is no measure of memory.
		if base, ok := t.best(role, m); ok && base.Median(m) > 0 && (role != Floor || m != Live) {
			add("× "+base.Server, func(s Series) string { return fmt.Sprintf("%.2f", s.ratio(base, m)) })
		}
	}
	for i, m := range t.Metrics {
		add(m.Title, func(s Series) string {
			if m.Unit == "" || s.Median(m) <= 0 {
				return fmt.Sprintf("%.0f", s.Median(m))
			}
			if len(s.Samples) == 1 {
				return number(s.Median(m))
			}
			return fmt.Sprintf("%s %4s", number(s.Median(m)), fmt.Sprintf("±%.0f%%", 100*s.spread(m)))
		})
		if i == 0 {
			compare(Floor, m)
		}
		if m.cost {
			compare(Peer, m)
		}
	}
	if slices.Contains(t.Metrics, GeneratorBusy) && slices.ContainsFunc(t.Series, Series.generatorBound) {
		add("limit", func(s Series) string {
			if s.generatorBound() {
				return "generator"
			}
			return ""
		})
	}
	return align(columns)
}

// number keeps three digits, or all before the point.
func number(x float64) string {
	decimals := 0
	if x >= 0.001 {
		decimals = max(0, 2-int(math.Floor(math.Log10(x))))
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

// align sets the first column to the left and the others to the right.
func align(columns [][]string) string {
	lines := make([]string, len(columns[0]))
	var rule string
	for i, column := range columns {
		width := 0
		for _, cell := range column {
			width = max(width, utf8.RuneCountInString(cell))
		}
		if i == 0 {
			rule, width = "|"+strings.Repeat("-", width+2), -width
		} else {
			rule += "|" + strings.Repeat("-", width+1) + ":"
		}
		for j, cell := range column {
			lines[j] += fmt.Sprintf("| %*s ", width, cell)
		}
	}
	return strings.Join(slices.Insert(lines, 1, rule), "|\n") + "|\n"
}
