//go:build !linux

package testservice

import "syscall"

func postgresProcess() *syscall.SysProcAttr { return nil }

func giveToPostgres(...string) error { return nil }
