// Package models runs Hugging Face encoders in process, for a [models.NAME] table with "hub" or "path".
// Import it for that effect:
//
//	import _ "github.com/guardrail/guardrail/host/models"
//
// Loading a policy then downloads any model that the hub's cache lacks, within the load's context.
package models

import (
	"context"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/local"
	"github.com/guardrail/guardrail/internal/engine/optin"
)

func init() {
	optin.Models = func(ctx context.Context, config model.Config) (model.Local, error) { return local.Open(ctx, config) }
}
