package api

import (
	"context"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/projections"
)

type getKPIs struct {
	Window   string    `query:"window" doc:"How far back to look, in hours or days, such as 24h (the default) or 30d"`
	Until    time.Time `query:"until" doc:"When the window ends, if not now"`
	Interval string    `query:"interval" enum:"hour,day" doc:"The step of the series: hour for up to 48h, and day beyond"`
}

var windowPattern = regexp.MustCompile(`^([1-9][0-9]{0,4})([hd])$`)

func (in *getKPIs) window() (projections.KPIWindow, error) {
	w := projections.KPIWindow{Until: in.Until, Interval: projections.Interval(in.Interval)}
	if year := in.Until.Year(); !in.Until.IsZero() && (year < 1970 || year > 9000) {
		return w, problem.New(http.StatusUnprocessableEntity, "until", "give a time between the years 1970 and 9000")
	}
	if in.Window == "" {
		return w, nil
	}
	parts := windowPattern.FindStringSubmatch(in.Window)
	if parts == nil {
		return w, problem.New(http.StatusUnprocessableEntity, "window", "give whole hours or days, such as 24h or 30d")
	}
	hours, _ := strconv.Atoi(parts[1]) // the pattern allows only digits
	if parts[2] == "d" {
		hours *= 24
	}
	w.Length = time.Duration(hours) * time.Hour
	return w, nil
}

func (s *server) monitorRoutes() {
	route(s, get("/v1/kpis", "get-kpis", "Read the KPIs of a window, with a series for charts"),
		func(ctx context.Context, in *getKPIs) (*reply[projections.KPIs], error) {
			w, err := in.window()
			if err != nil {
				return nil, err
			}
			return answer(s.Views.KPIs(ctx, w))
		})
	route(s, getRaw("/metrics", "get-metrics", "Read the metrics, for Prometheus", "The metrics", "text/plain", text),
		func(context.Context, *struct{}) (*huma.StreamResponse, error) {
			return &huma.StreamResponse{Body: func(c huma.Context) {
				r, w := humachi.Unwrap(c)
				s.Metrics.ServeHTTP(w, r)
			}}, nil
		})
}

type serviceStatus struct {
	Status  string `json:"status"`
	Sandbox bool   `json:"sandbox"`
}

func (s *server) statusRoutes() {
	health, ready := get("/health", "health", "Whether the process is alive"), get("/ready", "ready", "Whether the open work has been loaded")
	health.Security, ready.Security = []map[string][]string{{}}, []map[string][]string{{}}
	route(s, health, func(context.Context, *struct{}) (*reply[serviceStatus], error) {
		return answer(serviceStatus{Status: "ok", Sandbox: s.Sandbox != nil}, nil)
	})
	route(s, ready, func(context.Context, *struct{}) (*reply[serviceStatus], error) {
		select {
		case <-s.Ready:
			return answer(serviceStatus{Status: "ready", Sandbox: s.Sandbox != nil}, nil)
		default:
			return nil, problem.New(http.StatusServiceUnavailable, "", "the open work is still being loaded")
		}
	})
}
