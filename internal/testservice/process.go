package testservice

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startTimeout allows for a cold Python on a busy machine.
const startTimeout = 2 * time.Minute

// process is a server that writes its output to a file.
type process struct {
	cmd    *exec.Cmd
	output string
	exited chan struct{}
}

func launch(t testing.TB, cmd *exec.Cmd, output string) *process {
	t.Helper()
	file, err := os.Create(output)
	require.NoError(t, err)
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	require.NoError(t, cmd.Start())
	p := &process{cmd, output, make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // it ends by a signal
	}()
	return p
}

func (p *process) said() string {
	text, _ := os.ReadFile(p.output)
	return string(text)
}

// await fails if the process ends before it is ready, or takes too long.
func (p *process) await(ready func() bool) error {
	for deadline := time.After(startTimeout); !ready(); {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-deadline:
		}
		return fmt.Errorf("%s did not start:\n%s", p.cmd.Path, p.said())
	}
	return nil
}

// stop returns when the process has gone.
func (p *process) stop(how os.Signal) {
	if p.cmd.Process.Signal(how) != nil {
		_ = p.cmd.Process.Kill() // it has exited already, or the system has no signals
	}
	<-p.exited
}

// freeAddresses returns addresses on loopback that differ. Another process may take one at any time.
func freeAddresses(t testing.TB, n int) (addresses []*net.TCPAddr) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().(*net.TCPAddr))
	}
	return addresses
}
