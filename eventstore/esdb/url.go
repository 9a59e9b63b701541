package esdb

import (
	"errors"
	"net/url"
	"strings"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"
)

// schemes includes those that the server's later releases, named KurrentDB, give out.
var schemes = map[string]string{
	"esdb": "esdb", "esdb+discover": "esdb+discover", "kurrentdb": "esdb", "kurrentdb+discover": "esdb+discover",
}

// parseURL takes the user and password off before the client sees the URL, since its errors quote what they are given.
func parseURL(text string) (*client.Configuration, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	if scheme = schemes[strings.ToLower(scheme)]; scheme == "" {
		return nil, errors.New("it must start with esdb:// or esdb+discover://")
	}
	at := strings.LastIndex(rest, "@")
	credentials := rest[:max(at, 0)]
	user, password, _ := strings.Cut(credentials, ":")
	user, userErr := url.PathUnescape(user)
	password, passwordErr := url.PathUnescape(password)
	if userErr != nil || passwordErr != nil || strings.ContainsAny(credentials, "/?#") {
		return nil, errors.New("write / ? # and % in its password as %2F %3F %23 and %25, and @ in a setting as %40")
	}
	hosts, _, _ := strings.Cut(rest[at+1:], "?")
	if _, err := client.ParseConnectionString(scheme + "://" + hosts); err != nil {
		// The error is dropped: if the @ was forgotten, the password is in it.
		return nil, errors.New("it must have the form esdb://user:password@host:2113?tls=true, with commas between hosts")
	}
	config, err := client.ParseConnectionString(scheme + "://" + rest[at+1:])
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return nil, quoting.Err
	} else if err != nil {
		return nil, err
	}
	if config.NodePreference != client.NodePreferenceLeader {
		return nil, errors.New("leave out nodePreference: only the leader has every record")
	}
	config.Username, config.Password, config.Logger = user, password, nil
	config.MaxDiscoverAttempts, config.DiscoveryInterval = 1, 0 // the client's own retries ignore contexts
	return config, config.Validate()
}

// address names the server in errors.
func address(config *client.Configuration) string {
	if len(config.GossipSeeds) == 0 {
		return config.Address
	}
	seeds := make([]string, len(config.GossipSeeds))
	for i, seed := range config.GossipSeeds {
		seeds[i] = seed.String()
	}
	return strings.Join(seeds, ",")
}
