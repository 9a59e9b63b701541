package console

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/projections"
)

// chart is columns over time. Its places across are percentages, so it fills any width and its text keeps its size.
type chart struct {
	Title, Summary string
	Legend         []series
	Bars           []bar
	Levels         []level
	Ticks          []tick
}

type series struct {
	Name  string
	Tone  tone
	value func(projections.KPIPoint) float64
}

type bar struct {
	X, Width  string
	Y, Height int
	Tone      tone
	Title     string
}

// level is a grid line, and tick a time beneath the columns.
type (
	level struct {
		Y     int
		Label string
	}
	tick struct {
		X, Label string
		Time     time.Time
		Hourly   bool
	}
)

// unit writes a chart's values, and picks a round one for its top.
type unit struct {
	write func(float64) string
	top   func(most float64) float64
}

var (
	counts    = unit{decimal, func(most float64) float64 { return 2 * roundUp(max(most/2, 1)) }}
	rates     = unit{percent, func(most float64) float64 { return min(1, 2*roundUp(max(most/2, 0.05))) }}
	durations = unit{seconds, func(most float64) float64 {
		for _, u := range []float64{3600, 60} {
			if most > u {
				return 2 * u * roundUp(max(most/u/2, 1))
			}
		}
		return 2 * roundUp(max(most/2, 0.1))
	}}
)

// roundUp returns the next of 1, 2, 3, 4, 5, 10, 20 and so on.
func roundUp(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	if digit := math.Ceil(x/power - 1e-9); digit <= 5 {
		return digit * power
	}
	return 10 * power
}

func decimal(x float64) string {
	switch {
	case x >= 100:
		return number(int(math.Round(x)))
	case x > 0 && x < 0.1: // some work is never shown as none
		return strconv.FormatFloat(max(math.Round(x*1000), 1)/1000, 'f', -1, 64)
	}
	return strconv.FormatFloat(math.Round(x*10)/10, 'f', -1, 64)
}

func chartOf(k projections.KPIs, title string, u unit, all ...series) chart {
	const floor, height, ticks = 132, 116, 4
	c, most, when := chart{Title: title}, 0.0, ""
	if len(all) > 1 {
		c.Legend = all
	}
	layout := "2 Jan"
	if k.Interval == projections.Hourly {
		layout = "15:04"
	}
	for _, p := range k.Series {
		for _, s := range all {
			if s.value(p) > most {
				most, when = s.value(p), strings.ToLower(s.Name)+" at "+p.Time.Format(layout)
			}
		}
	}
	top, slot := u.top(most), 1/float64(len(k.Series))
	c.Summary = fmt.Sprintf("%s, by the %s. The highest is %s: %s UTC.", title, k.Interval, u.write(most), when)
	c.Levels = []level{{floor, "0"}, {floor - height/2, u.write(top / 2)}, {floor - height, u.write(top)}}
	for i, p := range k.Series {
		if every := (len(k.Series) + ticks - 1) / ticks; (len(k.Series)-1-i)%every == every/4 {
			c.Ticks = append(c.Ticks, tick{svgPercent((float64(i) + 0.5) * slot), p.Time.Format(layout), p.Time, k.Interval == projections.Hourly})
		}
		width := 0.76 * slot / float64(len(all))
		for j, s := range all {
			if value := s.value(p); value > 0 {
				h := max(2, int(math.Round(value/top*height)))
				c.Bars = append(c.Bars, bar{
					X: svgPercent((float64(i)+0.12)*slot + float64(j)*width), Width: svgPercent(width), Y: floor - h, Height: h, Tone: s.Tone,
					Title: fmt.Sprintf("%s, %s UTC: %s", s.Name, p.Time.Format(layout), u.write(value)),
				})
			}
		}
	}
	return c
}
