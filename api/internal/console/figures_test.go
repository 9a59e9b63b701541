package console

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/rulebook"
	"github.com/usher-onboarding/usher/projections"
)

func TestFiguresReadWell(t *testing.T) {
	for _, each := range [][2]string{
		{span(999 * time.Millisecond), "999 ms"}, {span(1500 * time.Millisecond), "1.5 s"}, {span(59*time.Minute + 50*time.Second), "1 h"},
		{span(4*time.Hour - time.Minute), "3 h 59 min"}, {span(50 * time.Hour), "2 d 2 h"},
		{number(999), "999"}, {number(1234567), "1,234,567"}, {number(-123), "-123"},
		{percent(0), "0%"}, {percent(0.0001), "<0.1%"}, {percent(0.9999), ">99.9%"}, {percent(0.956), "95.6%"}, {dollars(0.0031), "$0.0031"},
		{decimal(0), "0"}, {decimal(1.0 / 24), "0.042"}, {decimal(0.00001), "0.001"}, {decimal(2.84), "2.8"},
		{problemWords("company.vat_number", "is too short"), "Company VAT number is too short."},
		{reasonWords("payment_data,teams_own_flag"), "Payment data, teams own flag"}, {reasonWords("Seen by_hand."), "Seen by_hand."},
	} {
		assert.Equal(t, each[1], each[0])
	}
}

func TestDiffNamesWhatWasAddedReplacedAndRemoved(t *testing.T) {
	assert.Equal(t, []change{{"a.b", "1", "2"}, {"list[1].name", "", "y"}, {"gone", "true", ""}},
		diff([]byte(`{"a":{"b":1,"same":"s"},"gone":true,"list":[{"name":"x"}]}`), []byte(`{"a":{"b":2,"same":"s"},"list":[{"name":"x"},{"name":"y"}],"none":null}`)))
}

func TestGraphPutsParallelStepsInLanes(t *testing.T) {
	rules, err := rulebook.Load("", "")
	require.NoError(t, err)
	var places []string
	for _, c := range place(domain.NewCase("w", rules)) {
		places = append(places, fmt.Sprint(c.step.Name, " ", c.rank, c.lane, c.needs))
	}
	assert.Equal(t, []string{
		"intake 0 0 []", "documents 1 0 [0]", "verify 2 0 [1]", "create_workspace 1 1 [0]", "review 3 0 [2]", "grant_access 4 0 [4 3]", "welcome 5 0 [5]",
	}, places)
}

func TestChartScalesItsColumnsToARoundTop(t *testing.T) {
	k := projections.KPIs{Interval: projections.Daily, Series: []projections.KPIPoint{
		{TaskKPIs: projections.TaskKPIs{Tasks: 40}}, {}, {TaskKPIs: projections.TaskKPIs{Tasks: 70}},
	}}
	c := chartOf(k, "Tasks", counts, series{"Tasks", busy, func(p projections.KPIPoint) float64 { return float64(p.Tasks) }})
	require.Len(t, c.Bars, 2)
	assert.Equal(t, level{c.Bars[0].Y, "40"}, c.Levels[1])
	assert.Equal(t, "80", c.Levels[2].Label)
	assert.Less(t, c.Bars[1].Y, c.Bars[0].Y)
}
