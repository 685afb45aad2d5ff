// Package term writes for people: colour and progress on a terminal, plain lines anywhere
// else. Text from a model, a tool or a file can never send the terminal a command.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/mattn/go-colorable"
	"github.com/mattn/go-isatty"
)

// Style is a way to show text.
type Style string

// The styles, as their ANSI parameters.
const (
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Styled is text with a style, for the arguments of [Printer.Printf].
type Styled struct {
	style Style
	text  string
}

// Of returns text in this style.
func (s Style) Of(text string) Styled { return Styled{s, text} }

// Printer writes to one stream.
type Printer struct {
	w            io.Writer
	live, colour bool
}

// New returns a printer for w. It honours NO_COLOR.
func New(w io.Writer) *Printer {
	f, ok := w.(*os.File)
	if !ok || !IsTerminal(f) || os.Getenv("TERM") == "dumb" {
		return &Printer{w: w}
	}
	return &Printer{w: colorable.NewColorable(f), live: true, colour: os.Getenv("NO_COLOR") == ""}
}

// IsTerminal reports whether a person is at the other end of a stream.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(f.Fd())
}

// Printf is fmt.Printf, with [Styled] arguments and no control characters in any other.
func (p *Printer) Printf(format string, args ...any) {
	for i, arg := range args {
		switch v := arg.(type) {
		case string:
			args[i] = inert(v)
		case error:
			args[i] = inert(v.Error())
		case Styled:
			if args[i] = inert(v.text); p.colour {
				args[i] = "\x1b[" + string(v.style) + "m" + inert(v.text) + "\x1b[0m"
			}
		}
	}
	_, _ = fmt.Fprintf(p.w, format, args...)
}

func inert(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Progress shows that work is going on: a spinner on a terminal, and in a log a line every ten seconds.
type Progress struct {
	what    atomic.Value
	stop    chan struct{}
	spinner sync.WaitGroup
}

// Busy shows progress until its Done is called.
func (p *Printer) Busy(what string) *Progress {
	bar, start := &Progress{stop: make(chan struct{})}, time.Now()
	bar.Say(what)
	bar.spinner.Go(func() {
		frames, every := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), 10*time.Second
		if p.live {
			every = 100 * time.Millisecond
			defer p.Printf("\r\x1b[K")
		}
		for i := 0; ; i++ {
			select {
			case <-bar.stop:
				return
			case <-time.After(every):
			}
			if took := time.Since(start).Truncate(time.Second).String(); p.live {
				p.Printf("\r%c %s %s\x1b[K", frames[i%len(frames)], bar.what.Load(), Dim.Of(took))
			} else {
				p.Printf("%s (%s)\n", bar.what.Load(), took)
			}
		}
	})
	return bar
}

// Say changes what the work is said to be.
func (b *Progress) Say(what string) { b.what.Store(Line(what, 64)) }

// Done takes the progress off the screen.
func (b *Progress) Done() {
	close(b.stop)
	b.spinner.Wait()
}

// Line returns text as one line of at most width characters.
func Line(text string, width int) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > width {
		return string(line[:width-1]) + "…"
	}
	return string(line)
}

// Count returns "1 tool" or "2 tools".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
