package main

import "github.com/spf13/cobra"

func loginCommand() *cobra.Command { return group("login", "") }
