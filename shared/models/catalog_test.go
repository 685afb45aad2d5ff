package models

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"bancada/shared/models/llm"
	"bancada/shared/platform/config"
	"bancada/shared/tenancy/usage"
	"bancada/tests/testtools/fakeclock"
)

func TestTheBuiltInFileIsAValidOperatorsFile(t *testing.T) {
	source, err := os.ReadFile("catalog.yaml")
	if err != nil {
		t.Fatal(err)
	}
	strict, err := config.ParseFile(source)
	if quick, _ := builtIn(); err != nil || !reflect.DeepEqual(strict, quick) {
		t.Errorf("it reads differently as an operator's file: %v", err)
	}
}

func TestAMistakeInTheOperatorsFileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"providers: [{provider: local, base_url: 'http://127.0.0.1/v1'}]":                                      "wire must be one of",
		"providers: [{provider: local, wire: chat, base_url: '127.0.0.1'}]":                                    "base_url must be",
		"providers: [{provider: xai, models: [{id: grok-4.20, input_cost_per_1m: -1}]}]":                       `model "grok-4.20": -1 is not a price`,
		"providers: [{provider: kimi, models: [{id: k3, default_thinking_effort: xhigh}]}]":                    "not in thinking_efforts",
		"providers: [{provider: OpenAI, wire: chat, base_url: 'http://127.0.0.1/v1'}]":                         `write it as "openai"`,
		"providers: [{provider: xai, defaults: {next_prices: {input_cost_per_1m: 1, output_cost_per_1m: 1}}}]": "priced_until beside it",
		"providers: [{provider: xai, headers: {'X Y': a}}]":                                                    "not the name of a header",
		"providers: [{provider: xai, headers: {host: a}}]":                                                     "Host cannot be set",
		"providers: [{provider: xai, headers: {X: \"a\\nb\"}}]":                                                "line break",
		"providers: [{provider: xai, headers: {X: '${env:A}'}}]":                                               "the only placeholder",
		"providers: [{provider: bedrock, region: a.example/}]":                                                 "region is for",
		"default_fallbacks: [gpt-4o]":                                                                          "default_fallbacks[0]",
	} {
		file, err := config.ParseFile([]byte(text))
		if err == nil {
			_, err = New(file)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAPriceLapses(t *testing.T) {
	fakeclock.Test(t, func(t *testing.T) {
		p := Prices{InputCost: new(1.0), OutputCost: new(1.0), PricedUntil: time.Now().UTC().Format(time.DateOnly)}
		today := p.Priced()
		if time.Sleep(24 * time.Hour); !today || p.Priced() {
			t.Errorf("priced on its last day: %t; on the next: %t", today, p.Priced())
		}
	})
}

func catalogOf(t *testing.T, text string) *Catalog {
	t.Helper()
	file, err := config.ParseFile([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(file)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheNextPriceHoldsFromMidnight(t *testing.T) {
	// A million tokens each of fresh input, cached input and output.
	used := llm.Usage{InputTokens: 2e6, CachedTokens: 1e6, OutputTokens: 1e6}
	for change, want := range map[string][2]float64{
		"label: Unchanged":           {0.75 + 0.075 + 3.75, 1.5 + 0.15 + 7.5},
		"input_cost_per_1m: 1":       {1 + 0.075 + 3.75, 1 + 0.15 + 7.5},
		"priced_until: '2027-01-01'": {0.75 + 0.075 + 3.75, 0.75 + 0.075 + 3.75},
		"next_prices: {input_cost_per_1m: 2, output_cost_per_1m: 3}": {0.75 + 0.075 + 3.75, 2 + 2 + 3},
	} {
		m := catalogOf(t, "providers: [{provider: google, models: [{id: gemini-3.8-flash, "+change+"}]}]").listed["gemini-3.8-flash"]
		fakeclock.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(time.Date(2026, 12, 31, 23, 59, 59, 0, time.UTC)))
			for _, dollars := range want {
				if got := m.Cost(used); got == nil || *got != usage.USD(dollars) {
					t.Errorf("%s, at %v: got %v, want $%v", change, time.Now().UTC(), got, dollars)
				}
				time.Sleep(time.Second)
			}
		})
	}
}

// A price that lapsed would shut every account with a budget out of that model overnight.
func TestNoBuiltInPriceLapses(t *testing.T) {
	for id, m := range catalogOf(t, "").listed {
		if m.PricedUntil != "" && m.NextPrices == nil {
			t.Errorf("%s has no price after %s", id, m.PricedUntil)
		}
	}
}

func TestBedrocksAddressFollowsTheRegion(t *testing.T) {
	for _, c := range []struct{ file, home, want string }{
		{"", "", "us-east-1"}, {"", "sa-east-1", "sa-east-1"}, {"providers: [{provider: bedrock, region: eu-west-1}]", "sa-east-1", "eu-west-1"},
	} {
		if address, region := catalogOf(t, c.file).Provider("bedrock").Address(c.home); region != c.want || address != "https://bedrock-runtime."+c.want+".amazonaws.com" {
			t.Errorf("%+v: got %s in %s", c, address, region)
		}
	}
}
