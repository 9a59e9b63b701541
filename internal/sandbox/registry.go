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

func registryAPI(key string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /company/{number}", func(w http.ResponseWriter, r *http.Request) {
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
		profile := companyProfile{
			Name: "Sample " + number + " Ltd", Number: number, Status: "active",
			Type: "ltd", Jurisdiction: "england-wales", Created: "2015-06-01",
		}
		if n >= firstDissolved {
			profile.Status, profile.Ceased = "dissolved", "2022-03-01"
		}
		writeJSON(w, http.StatusOK, profile)
	})
	return mux
}
