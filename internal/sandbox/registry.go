package sandbox

import (
	"net/http"
	"strconv"
)

const (
	firstActive    = 90000000
	firstDissolved = 99000000
	numberDigits   = 8
)

// companyProfile is the part of a Companies House profile that the sandbox fills in.
type companyProfile struct {
	Name         string `json:"company_name"`
	Number       string `json:"company_number"`
	Status       string `json:"company_status"`
	Type         string `json:"type"`
	Jurisdiction string `json:"jurisdiction"`
	Created      string `json:"date_of_creation"`
	Ceased       string `json:"date_of_cessation,omitempty"`
}

type officer struct {
	Name      string `json:"name"`
	Role      string `json:"officer_role"`
	Appointed string `json:"appointed_on"`
}

// peoplePage is a page of officers, or of persons with significant control.
type peoplePage struct {
	Items []officer `json:"items"`
	Start int       `json:"start_index"`
	Total int       `json:"total_results"`
}

// registryAPI gives every company one director and no controllers, so that no application's owners contradict it.
func registryAPI(key string) http.Handler {
	mux := http.NewServeMux()
	serve := func(path string, body func(number string, n int) any) {
		mux.HandleFunc("GET /company/{number}"+path, func(w http.ResponseWriter, r *http.Request) {
			if user, _, _ := r.BasicAuth(); !sameSecret(user, key) {
				w.Header().Set("WWW-Authenticate", `Basic realm="sandbox"`)
				writeProblem(w, http.StatusUnauthorized, "give the API key as the user name")
				return
			}
			number := r.PathValue("number")
			n, err := strconv.Atoi(number)
			if err != nil || len(number) != numberDigits || n < firstActive {
				writeProblem(w, http.StatusNotFound, "no company has this number")
				return
			}
			writeJSON(w, http.StatusOK, body(number, n))
		})
	}
	serve("", func(number string, n int) any {
		profile := companyProfile{
			Name: "Sample " + number + " Ltd", Number: number, Status: "active",
			Type: "ltd", Jurisdiction: "england-wales", Created: "2015-06-01",
		}
		if n >= firstDissolved {
			profile.Status, profile.Ceased = "dissolved", "2022-03-01"
		}
		return profile
	})
	serve("/officers", func(string, int) any {
		return peoplePage{Items: []officer{{Name: "OKAFOR, Ada", Role: "director", Appointed: "2015-06-01"}}, Total: 1}
	})
	serve("/persons-with-significant-control", func(string, int) any { return peoplePage{Items: []officer{}} })
	return mux
}
