// Package extract gets the text out of HTML, PDF and DOCX, as Markdown. Read [Text] first.
//
// A malformed file can make a parser loop, exhaust memory or overflow its stack, and Go
// recovers from none of those. So each file is read by a child process: this same
// binary, with no environment, under limits of time and memory.
package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"bancada/shared/knowledge/source"
)

const (
	maxTime   = 2 * time.Minute
	maxMemory = 512 << 20

	// childArgument, followed by a format, makes the binary read one file and exit.
	childArgument = "--extract-text"
	// refused is the exit code of a child whose output is the reason, not the text.
	refused = 3
)

// readers return a file's text, or an error that its owner can read.
var readers = map[source.Format]func([]byte) (string, error){
	source.HTML: readHTML,
	source.PDF:  readPDF,
	source.DOCX: readDOCX,
}

// children bounds the memory that a batch of uploads takes in the single binary.
var children = make(chan struct{}, 2)

// Text returns the text of a file. If the file is at fault, the error is a [source.Unreadable];
// after any other it is worth trying again.
func Text(ctx context.Context, format source.Format, data []byte) (string, error) {
	select {
	case children <- struct{}{}:
		defer func() { <-children }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find the binary that reads files: %w", err)
	}
	child := exec.CommandContext(ctx, self, childArgument, string(format))
	child.Stdin, child.Env = bytes.NewReader(data), []string{}
	out, err := child.Output()
	exit, ended := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil || !ended || !exit.Exited(): // A signal, as at a shutdown, says nothing of the file.
		return "", fmt.Errorf("run the reader of %s files: %w", format, err)
	case exit.ExitCode() == refused:
		return "", source.Unreadable(out)
	}
	return "", source.Unreadable("the file is damaged, and its reader crashed; save it again from the program that made it")
}

//nolint:gochecknoinits // Every binary that can start a child must be able to be one, test binaries too.
func init() {
	if len(os.Args) == 3 && os.Args[1] == childArgument {
		runChild(source.Format(os.Args[2]))
	}
}

// runChild reads a file from standard input, and does not return.
func runChild(format source.Format) {
	type outcome struct {
		text string
		err  error
	}
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	debug.SetMaxStack(maxMemory / 8)
	done := make(chan outcome)
	go func() { done <- outcome{err: watch()} }()
	go func() {
		text, err := read(format, os.Stdin)
		done <- outcome{text, err}
	}()
	o, code := <-done, 0
	if o.err != nil {
		o.text, code = source.Clean(fmt.Sprintf("%.300s", o.err)), refused
	}
	fmt.Fprint(os.Stdout, o.text)
	os.Exit(code)
}

// watch returns when the process passes one of its limits.
func watch() error {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for start := time.Now(); time.Since(start) < maxTime; time.Sleep(10 * time.Millisecond) {
		if metrics.Read(memory); memory[0].Value.Uint64()-memory[1].Value.Uint64() > maxMemory {
			return fmt.Errorf("reading the file takes more than the limit of %d MiB of memory; it is damaged, or must be split", maxMemory>>20)
		}
	}
	return fmt.Errorf("reading the file takes more than the limit of %.0f minutes; it is damaged, or must be split", maxTime.Minutes())
}

var errTooLong = fmt.Errorf("the file's text is over the limit of %d MiB; split it", source.MaxText>>20)

func read(format source.Format, file io.Reader) (string, error) {
	data, err := io.ReadAll(file)
	if err != nil {
		return "", err
	}
	text, err := readers[format](data)
	if err != nil {
		return "", err
	}
	switch text = strings.TrimSpace(source.Clean(text)); {
	case text == "":
		return "", errors.New("the file holds no text; a scan or a picture needs OCR first")
	case len(text) > source.MaxText:
		return "", errTooLong
	}
	return text, nil
}
