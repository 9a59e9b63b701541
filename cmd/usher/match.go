package main

import (
	"github.com/spf13/cobra"
)

func matchCommand() *cobra.Command { return &cobra.Command{Use: "match"} }
