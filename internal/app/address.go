package app

import (
	"errors"
	"net"
)

// reachableAt returns the URL at which other machines reach a listener. For one that listens on every address, it
// takes the first of this machine's that can be routed, which is the right one in a container.
func reachableAt(listener net.Listener) (string, error) {
	at := *listener.Addr().(*net.TCPAddr)
	if !at.IP.IsUnspecified() {
		return "http://" + at.String(), nil
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return "", errors.Join(errors.New("find this machine's address"), err)
	}
	at.IP = net.IPv4(127, 0, 0, 1)
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() && network.IP.To4() != nil {
			at.IP = network.IP
			break
		}
	}
	return "http://" + at.String(), nil
}
