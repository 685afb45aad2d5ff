package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"bancada/cmd/bancada/demo"
	"bancada/cmd/bancada/term"
)

func demoCommand() *cobra.Command {
	opts := demo.Options{Getenv: os.Getenv}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch an agent call an API with a vaulted secret; needs no set-up",
		Long: `Start a server and a small sample shop, set an agent up through the public API, and
show a question, the tool call as the shop received it, and the answer.

It asks a real model if a provider's key is in the environment, or BANCADA_CONFIG names
one that needs none. Otherwise it uses a scripted stand-in, and says so. Its data goes
in a temporary folder, which it removes.`,
		Example: `  bancada demo
  bancada demo --keep --addr 127.0.0.1:8080
  OPENAI_API_KEY=sk-… bancada demo --model gpt-5.6-luna`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			slog.SetLogLoggerLevel(slog.LevelError) // A line for every request would bury the story.
			return demo.Run(cmd.Context(), term.New(cmd.OutOrStdout()), opts)
		},
	}
	cmd.Flags().BoolVar(&opts.Keep, "keep", false, "leave the server up, and print its key and the console's address")
	cmd.Flags().StringVar(&opts.Addr, "addr", "127.0.0.1:0", "the address to listen on; port 0 is any free one")
	cmd.Flags().StringVar(&opts.Model, "model", "", "the real model to ask (default: the cheapest of the first provider that is set up)")
	cmd.Flags().BoolVar(&opts.StandIn, "stand-in", false, "use the scripted stand-in even if a real model is set up")
	cmd.MarkFlagsMutuallyExclusive("model", "stand-in")
	return cmd
}
