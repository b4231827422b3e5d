package report

import (
	"math"
	"slices"
)

// quantile interpolates between the two nearest values. It sorts them.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	i, frac := math.Modf(q * float64(len(values)-1))
	low := values[int(i)]
	return low + frac*(values[min(int(i)+1, len(values)-1)]-low)
}

func (s Series) quantile(m Metric, q float64) float64 {
	var values []float64
	for _, sample := range s.Samples {
		values = append(values, sample[m])
	}
	return quantile(values, q)
}

// Median is the median of m over the rounds.
func (s Series) Median(m Metric) float64 { return s.quantile(m, 0.5) }

// spread is half the interquartile range, as a share of the median.
func (s Series) spread(m Metric) float64 {
	return (s.quantile(m, 0.75) - s.quantile(m, 0.25)) / 2 / s.Median(m)
}

// ratio compares s with base round by round, which cancels the machine's
// drift, and returns the median.
func (s Series) ratio(base Series, m Metric) float64 {
	var ratios []float64
	for i, sample := range s.Samples {
		ratios = append(ratios, sample[m]/base.Samples[i][m])
	}
	return quantile(ratios, 0.5)
}

// generatorBound reports whether the generator, not the server, set the pace.
func (s Series) generatorBound() bool {
	return s.Median(GeneratorBusy) > 90 && s.Median(ServerBusy) < 95
}

// best is the server of that role with the least of m.
func (t Table) best(role Role, m Metric) (best Series, ok bool) {
	for _, s := range t.finishers() {
		if s.Role == role && (!ok || s.Median(m) < best.Median(m)) {
			best, ok = s, true
		}
	}
	return best, ok
}
