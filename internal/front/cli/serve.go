package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/audit"
	"github.com/guardrail/guardrail/internal/front/server"
)

func newServe() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the policy as a check API, a console and a guarding proxy",
		Long: "Serve the policy as a check API, a console and a guarding proxy for OpenAI's and Anthropic's APIs.\n\n" +
			"The policy reloads when its files change, and on SIGHUP. The audit log goes to standard output.",
		Example:           "  guardrail serve --upstream https://api.openai.com/v1",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	policy := addPolicyFlag(cmd)
	var config server.Config
	cmd.Flags().StringVar(&config.Listen, "listen", "", "`address` to listen on; any but loopback needs keys (default "+server.DefaultListen+")")
	cmd.Flags().StringVar(&config.Upstream, "upstream", "", "base `URL` of the model server to guard, ending in /v1")
	cmd.Flags().StringVar(&config.AnthropicUpstream, "anthropic-upstream", "", "base `URL` for Anthropic's Messages, if that is another")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return serve(cmd, policy, config) }
	return cmd
}

func serve(cmd *cobra.Command, policy *policyFlag, config server.Config) (err error) {
	// From here on, a SIGHUP sent during a slow start does not end the process.
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	defer signal.Stop(hangUp)
	// Otherwise a write to a log whose reader has exited would end the process.
	signal.Ignore(syscall.SIGPIPE)

	file, err := policy.file(cmd)
	if err != nil {
		return err
	}
	stderr := audit.NewWriter(cmd.ErrOrStderr())
	defer stderr.Close()
	config.Log = slog.New(slog.NewTextHandler(stderr, nil))
	config.Audit, config.SpareAudit = cmd.OutOrStdout(), cmd.ErrOrStderr()
	traces, err := exportTraces(cmd.Context(), config.Log)
	if err != nil {
		return err
	}
	if traces != nil {
		config.Traces = traces
		defer flushTraces(traces)
	}
	s, err := server.New(config, func(opts ...host.Option) (*host.Host, error) { return policy.loadDurable(cmd, opts...) })
	if err != nil {
		return err
	}
	defer func() {
		if failure := s.Close(); failure != nil {
			// Main would print it straight to a standard error that may be stalled.
			config.Log.Error("the stop was not clean", "cause", failure)
			err = cmp.Or(err, error(exitError))
		}
	}()

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	listener, err := s.Listen(ctx)
	if err != nil {
		return err
	}
	if file != "" {
		background.Go(func() { s.Watch(ctx) })
	}
	background.Go(func() {
		for {
			select {
			case <-hangUp:
				_ = s.Reload(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
	fmt.Fprintf(stderr, "guardrail: listening on http://%s\n", listener.Addr())
	return s.Serve(ctx, listener)
}

// exportTraces returns nil unless OpenTelemetry's own variables name a collector.
func exportTraces(ctx context.Context, log *slog.Logger) (*trace.TracerProvider, error) {
	if cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")) == "" {
		return nil, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("telemetry failed", "cause", err) }))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "guardrail")), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	return trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(service)), nil
}

func flushTraces(traces *trace.TracerProvider) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	_ = traces.Shutdown(ctx)
}
