package testservice

import (
	"os"
	"syscall"
)

// nobody is the user that the server runs as when the tests run as root, which PostgreSQL refuses.
const nobody = 65534

// postgresProcess also stops the server if the test's process dies without cleaning up.
func postgresProcess() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.Signal(Immediate)}
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}

func giveToPostgres(paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range paths {
		if err := os.Chown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}
