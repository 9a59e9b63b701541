package sandbox

import (
	"fmt"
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
	mux.Handle("GET /company/{number}", aboutCompany(key, profileOf))
	mux.Handle("GET /company/{number}/officers", aboutCompany(key, func(int) peoplePage {
		return peoplePage{Items: []officer{{Name: "OKAFOR, Ada", Role: "director", Appointed: "2015-06-01"}}, Total: 1}
	}))
	mux.Handle("GET /company/{number}/persons-with-significant-control", aboutCompany(key, func(int) peoplePage { return peoplePage{} }))
	return mux
}

// aboutCompany answers for the numbers that the registry knows.
func aboutCompany[T any](key string, body func(number int) T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if user, _, _ := r.BasicAuth(); !sameSecret(user, key) {
			w.Header().Set("WWW-Authenticate", `Basic realm="sandbox"`)
			writeProblem(w, http.StatusUnauthorized, "give the API key as the user name")
			return
		}
		typed := r.PathValue("number")
		number, err := strconv.Atoi(typed)
		if err != nil || len(typed) != numberDigits || number < firstActive {
			writeProblem(w, http.StatusNotFound, "no company has this number")
			return
		}
		writeJSON(w, http.StatusOK, body(number))
	}
}

func profileOf(number int) companyProfile {
	profile := companyProfile{
		Name: fmt.Sprintf("Sample %d Ltd", number), Number: strconv.Itoa(number), Status: "active",
		Type: "ltd", Jurisdiction: "england-wales", Created: "2015-06-01",
	}
	if number >= firstDissolved {
		profile.Status, profile.Ceased = "dissolved", "2022-03-01"
	}
	return profile
}
