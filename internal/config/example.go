package config

import _ "embed" // for Example

// Example is config.env.example, which embed cannot reach at the root. A test keeps the two equal.
//
//go:generate cp ../../config.env.example example.env
//go:embed example.env
var Example string
