// Command bancada serves the whole API from one process, and is a client for any deployment.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "bancada",
		Short:         "AI agents that call your customers' APIs",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
	// One command a line.
	)
	return root
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bancada:", err)
		os.Exit(1)
	}
}
