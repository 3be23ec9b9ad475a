package main

import (
	"fmt"
	"html"
	"strings"
)

// chart draws each ratio as a bar, with a mark at its target.
func (r *report) chart() string {
	const left, width, top, step = 20.0, 480.0, 56, 52
	var rows []row
	most := 1.0
	for _, row := range r.Rows {
		if _, ok := r.Ratios[row.Key]; ok {
			rows, most = append(rows, row), max(most, row.Ratio, row.bound.limit)
		}
	}
	x := func(ratio float64) float64 { return left + width*ratio/most }
	height := top + step*len(rows)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 %d" width="720" font-family="sans-serif" font-size="14" fill="#1c2b33" role="img">`+"\n", height)
	fmt.Fprintf(&svg, `<title>Unsay's figures as multiples of Centrifugo's</title><rect width="720" height="%d" fill="#fff"/>`+"\n", height)
	fmt.Fprintf(&svg, `<text x="%g" y="26" font-weight="bold">Unsay as a multiple of Centrifugo. Grey is Centrifugo, and the tick is the target.</text>`+"\n", left)
	for i, row := range rows {
		y, colour, verdict := top+step*i, "#1f6f8b", "met"
		if !*row.Met {
			colour, verdict = "#b3541e", "missed"
		}
		fmt.Fprintf(&svg, `<text x="%g" y="%d">%s</text>`, left, y, html.EscapeString(row.Measure))
		fmt.Fprintf(&svg, `<rect x="%g" y="%d" width="%.1f" height="14" fill="%s"/>`, left, y+7, x(row.Ratio)-left, colour)
		fmt.Fprintf(&svg, `<rect x="%g" y="%d" width="%.1f" height="5" fill="#b8c2c8"/>`, left, y+22, x(1)-left)
		fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="2" height="25" fill="#1c2b33"/>`, x(row.bound.limit)-1, y+4)
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d">%.2fx, %s (%s)</text>`+"\n", x(max(1, row.Ratio, row.bound.limit))+8, y+21, row.Ratio, verdict, row.Target)
	}
	return svg.String() + "</svg>\n"
}
