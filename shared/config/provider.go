package config

// Provider changes the given fields of a known provider, or adds a new one.
type Provider struct {
	Provider string `yaml:"provider"`
}
