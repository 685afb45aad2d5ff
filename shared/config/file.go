package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// File is the operator's file. Its addresses are trusted: they do not pass the egress guard.
type File struct {
	Providers        []Provider `yaml:"providers"`
	DefaultFallbacks []string   `yaml:"default_fallbacks"`
	Skills           []Skill    `yaml:"skills"`
	Search           Search     `yaml:"search"`
}

// Skill is a global, read-only skill.
type Skill struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Body        string `yaml:"body"`
}

// Search holds the base URLs of the search back ends.
type Search struct {
	SerpAPIURL string `yaml:"serpapi_url"`
	BraveURL   string `yaml:"brave_url"`
	SearXNGURL string `yaml:"searxng_url"`
}

// ParseFile reads YAML or JSON. A misspelt field is an error, with its line.
func ParseFile(data []byte) (File, error) {
	var f File
	dec := yaml.NewDecoder(bytes.NewReader(data))
	dec.KnownFields(true)
	if err := dec.Decode(&f); err != nil && !errors.Is(err, io.EOF) {
		return f, fmt.Errorf("the operator's file: %w", err)
	}
	seen := map[string]bool{}
	for i, s := range f.Skills {
		if s.Name == "" || s.Body == "" || seen[s.Name] {
			return f, fmt.Errorf("the operator's file: skills[%d] needs a body and a name of its own", i)
		}
		seen[s.Name] = true
	}
	return f, nil
}
