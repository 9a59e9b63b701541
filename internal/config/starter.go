package config

import _ "embed"

// Starter is a settings file in which every line is a comment. A # and one space begin prose, and any other line is a setting.
//
//go:embed starter.yaml
var Starter string
