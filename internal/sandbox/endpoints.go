package sandbox

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const endpointsFile = "endpoints.json"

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
func lastEndpoints(dir string) (e Endpoints) {
	if text, err := os.ReadFile(filepath.Join(dir, endpointsFile)); err == nil && json.Unmarshal(text, &e) == nil {
		return e
	}
	return Endpoints{RegistryKey: rand.Text(), SCIMToken: rand.Text(), WorkspaceToken: rand.Text(), SMTPHost: loopback}
}

func (e Endpoints) save(dir string) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, endpointsFile), text, 0o600)
}

func portOf(url string) int {
	port, _ := strconv.Atoi(url[strings.LastIndex(url, ":")+1:]) // no address gives 0, which is any port
	return port
}
