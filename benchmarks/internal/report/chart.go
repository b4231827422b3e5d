package report

import (
	"bytes"
	"cmp"
	"image/color"
	"os"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	panelWidth vg.Length = 380
	barPitch   vg.Length = 17
)

var colors = map[Role]color.Color{
	Rouse: color.RGBA{0xe0, 0x6c, 0x1f, 0xff},
	Peer:  color.RGBA{0x5b, 0x86, 0xb0, 0xff},
	Floor: color.RGBA{0xa8, 0xa8, 0xa8, 0xff},
}

// saveChart draws the headline metric of each table, two to a row.
func saveChart(file string, tables ...Table) error {
	bars := 0
	for _, t := range tables {
		bars = max(bars, len(t.finishers()))
	}
	rows, cols := (len(tables)+1)/2, min(len(tables), 2)
	svg := vgsvg.New(panelWidth*vg.Length(cols), (80+barPitch*vg.Length(bars))*vg.Length(rows))
	canvas := draw.New(svg)
	canvas.SetColor(color.White) // legible on a dark page too
	canvas.Fill(canvas.Path())
	tiles := draw.Tiles{Rows: rows, Cols: cols, PadX: 20, PadY: 16, PadLeft: 10, PadRight: 10, PadTop: 10, PadBottom: 8}
	for i, t := range tables {
		p, err := t.panel()
		if err != nil {
			return err
		}
		p.Draw(tiles.At(canvas, i%cols, i/cols))
	}
	var b bytes.Buffer
	if _, err := svg.WriteTo(&b); err != nil {
		return err
	}
	// Few readers have the font that the text was measured in; Arial has its widths.
	return os.WriteFile(file, bytes.ReplaceAll(b.Bytes(), []byte("Liberation Sans"), []byte("Liberation Sans,Arial,Helvetica,sans-serif")), 0o666)
}

// panel has a bar for each median, the best on top, and a line across the
// middle half of the rounds.
func (t Table) panel() (*plot.Plot, error) {
	m, series := t.Metrics[0], t.finishers()
	slices.SortStableFunc(series, func(a, b Series) int { return cmp.Compare(b.Median(m), a.Median(m)) })

	p := plot.New()
	var (
		names  []string
		values plotter.XYLabels
	)
	for i, s := range series {
		y, low, high := float64(i), max(0, s.quantile(m, 0.25)), max(0, s.quantile(m, 0.75))
		bar, err := plotter.NewBarChart(plotter.Values{max(0, s.Median(m))}, barPitch*0.7)
		if err != nil {
			return nil, err
		}
		bar.Horizontal, bar.XMin, bar.Color, bar.LineStyle.Width = true, y, colors[s.Role], 0
		spread, err := plotter.NewLine(plotter.XYs{{X: low, Y: y}, {X: high, Y: y}})
		if err != nil {
			return nil, err
		}
		p.Add(bar, spread)
		names = append(names, s.Server)
		values.XYs = append(values.XYs, plotter.XY{X: high, Y: y})
		values.Labels = append(values.Labels, number(s.Median(m)))
	}
	labels, err := plotter.NewLabels(values)
	if err != nil {
		return nil, err
	}
	sans := func(size vg.Length) font.Font { return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size} }
	labels.Offset.X = 4
	for i := range labels.TextStyle {
		labels.TextStyle[i].Font, labels.TextStyle[i].YAlign = sans(9), text.YCenter
	}
	p.Add(labels)
	p.NominalY(names...)
	p.X.Min, p.Y.Min, p.Y.Max = 0, -0.3, float64(len(series))-0.7
	p.X.Padding, p.Y.Padding = 6, 14 // room for names in a wider font
	p.Title.Text, p.Title.Padding, p.X.Label.Text = t.title(), 6, m.Title+" (less is better)"
	p.Title.TextStyle.Font, p.X.Label.TextStyle.Font = sans(12), sans(10)
	p.X.Tick.Label.Font, p.Y.Tick.Label.Font = sans(9), sans(10)
	return p, nil
}
