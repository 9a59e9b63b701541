package main

import (
	"github.com/spf13/cobra"
)

func mailCommand() *cobra.Command { return &cobra.Command{Use: "mail"} }
