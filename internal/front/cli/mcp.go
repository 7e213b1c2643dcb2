package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"
	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/front/audit"
	"github.com/guardrail/guardrail/internal/front/mcp"
)

type mcpCommand struct {
	policy      *policyFlag
	relay       mcp.Relay
	url, listen string
	headers     []string
	auditFile   string
}

func newMCP() *cobra.Command {
	c := &mcpCommand{}
	cmd := &cobra.Command{
		Use:   "mcp [flags] (-- COMMAND... | --url URL)",
		Short: "Stand in for an MCP server, and guard its tools",
		Long: "Stand in for an MCP server, and guard its calls, results, resources, prompts and tool definitions.\n\n" +
			"The client speaks to this command over standard input and output, or over HTTP with --listen.",
		Example: "  guardrail mcp -c guardrail.toml -- python server.py\n" +
			"  guardrail mcp --url https://example.com/mcp --header 'Authorization: Bearer ${TOKEN}'",
		Args: c.checkArguments,
		RunE: c.run,
	}
	c.policy = addPolicyFlag(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&c.url, "url", "", "the `URL` of a Streamable HTTP server, in place of a command")
	flags.StringArrayVar(&c.headers, "header", nil, "a `header` for that server, as 'Name: value'; ${NAME} reads the environment")
	flags.StringVar(&c.listen, "listen", "", "serve that server's clients over HTTP, at this loopback `address`")
	flags.StringVar(&c.relay.Name, "name", "", "the `name` that tool definitions are pinned under (default the command or the URL)")
	flags.StringVar(&c.relay.Tenant, "tenant", "", "the run's `tenant`")
	flags.StringVar(&c.auditFile, "audit", "", "append the audit log to this `file`")
	flags.DurationVar(&c.relay.Timeout, "timeout", 5*time.Minute, "fail a request after this long with no answer and no progress")
	return cmd
}

func (c *mcpCommand) checkArguments(_ *cobra.Command, command []string) error {
	switch {
	case (len(command) > 0) == (c.url != ""):
		return errors.New("name one server: guardrail mcp -- COMMAND..., or guardrail mcp --url URL")
	case c.url == "" && (c.listen != "" || c.headers != nil):
		return errors.New("--listen and --header need --url")
	case c.listen != "" && !mcp.IsLoopback(c.listen):
		return errors.New("--listen must be a loopback address, such as 127.0.0.1:8788, since it asks for no key")
	case c.relay.Timeout <= 0:
		return errors.New("--timeout must be more than zero")
	}
	return nil
}

func (c *mcpCommand) run(cmd *cobra.Command, command []string) error {
	c.relay.Audit = audit.New(nil, nil)
	if cmd.Flags().Changed("audit") {
		file, err := os.OpenFile(c.auditFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return fmt.Errorf("--audit: %w", err)
		}
		defer file.Close()
		c.relay.Audit = audit.New(file, cmd.ErrOrStderr())
	}
	defer c.relay.Audit.Close()
	h, err := c.policy.loadDurable(cmd, host.WithObserver(audit.Observe))
	if err != nil {
		return err
	}
	defer h.Close()
	if c.relay.Policy, err = (*chain.Policies)(h).Pin(); err != nil {
		return err
	}
	defer c.relay.Policy.Release()
	c.relay.Name = cmp.Or(c.relay.Name, c.url, strings.Join(command, "\x00"))
	c.relay.AcceptCommand = c.acceptCommand(cmd)
	c.relay.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A client that has gone must not end us before we have ended the child.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if c.url != "" {
		return c.serveRemote(ctx, cmd)
	}
	child, err := mcp.Start(command, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	return c.relay.ServeStdio(ctx, child, cmd.InOrStdin(), cmd.OutOrStdout())
}

// acceptCommand works from any folder, since a client starts us in one of its own choice.
func (c *mcpCommand) acceptCommand(cmd *cobra.Command) string {
	file, _ := c.policy.file(cmd)
	if file == "" {
		return "guardrail approvals approve --built-in"
	}
	file, _ = filepath.Abs(file)
	quoted, _ := syntax.Quote(file, syntax.LangBash)
	return "guardrail approvals approve -c " + quoted
}

func (c *mcpCommand) serveRemote(ctx context.Context, cmd *cobra.Command) error {
	header, err := readHeaders(c.headers)
	if err != nil {
		return err
	}
	remote, err := mcp.NewRemote(c.url, header)
	if err != nil {
		return err
	}
	if c.listen == "" {
		return c.relay.ServeStdio(ctx, remote.Session(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.listen)
	if err != nil {
		return err
	}
	cmd.PrintErrf("guardrail: listening on http://%s/mcp\n", listener.Addr())
	server := &http.Server{
		Handler: c.relay.Handler(remote), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	briefly, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(briefly) != nil {
		return server.Close()
	}
	return nil
}

func readHeaders(lines []string) (_ http.Header, err error) {
	variable := regexp.MustCompile(`\$\{\w+\}`)
	header := http.Header{}
	for i, line := range lines {
		name, value, found := strings.Cut(line, ":")
		value = variable.ReplaceAllStringFunc(value, func(reference string) string {
			text := os.Getenv(strings.Trim(reference, "${}"))
			if text == "" {
				err = fmt.Errorf("--header %d: %s is not set", i+1, reference)
			}
			return text
		})
		value = strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("--header %d must have the form 'Name: value'", i+1)
		}
		header.Add(name, value)
	}
	return header, err
}
