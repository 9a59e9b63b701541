package sandbox

import (
	"crypto/rand"
	"encoding/json"
	"strconv"
	"strings"
)

const endpointsList = "endpoints.jsonl"

// Endpoints tells connectors where the servers are. A restart keeps the credentials, and the ports where it can, so
// that agents in other processes carry on. The SMTP server takes neither TLS nor a password.
type Endpoints struct {
	RegistryURL    string `json:"registry_url"`
	RegistryKey    string `json:"registry_key"`
	SCIMURL        string `json:"scim_url"`
	SCIMToken      string `json:"scim_token"`
	WorkspaceURL   string `json:"workspace_url"`
	WorkspaceToken string `json:"workspace_token"`
	SMTPHost       string `json:"smtp_host"`
	SMTPPort       int    `json:"smtp_port"`
}

// lastEndpoints returns those of the last start, or else new credentials with no addresses.
func lastEndpoints(lines [][]byte) (e Endpoints) {
	if len(lines) > 0 && json.Unmarshal(lines[len(lines)-1], &e) == nil {
		return e
	}
	return Endpoints{RegistryKey: rand.Text(), SCIMToken: rand.Text(), WorkspaceToken: rand.Text(), SMTPHost: loopback}
}

func portOf(url string) int {
	port, _ := strconv.Atoi(url[strings.LastIndex(url, ":")+1:]) // no address gives 0, which is any port
	return port
}
