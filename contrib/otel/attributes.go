package otel

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/millrace-go/millrace/internal/insight"
)

const (
	pipelineKey  = attribute.Key("millrace.pipeline")
	stageKey     = attribute.Key("millrace.stage")
	stageIDKey   = attribute.Key("millrace.stage.id")
	outcomeKey   = attribute.Key("millrace.outcome")
	reasonKey    = attribute.Key("millrace.reason")
	schedulerKey = attribute.Key("millrace.scheduler")
	guardKey     = attribute.Key("millrace.guard")
	guardKindKey = attribute.Key("millrace.guard.kind")
)

// pipelineAttributes puts the tags first, so that none can replace an attribute of ours.
func pipelineAttributes(id insight.Identity) (attributes []attribute.KeyValue) {
	for _, tag := range id.Tags {
		attributes = append(attributes, attribute.String(valid(tag.Key), valid(tag.Value)))
	}
	return append(attributes, pipelineKey.String(valid(id.Name)))
}

func stageName(stage insight.Facts) string { return valid(cmp.Or(stage.Label, stage.Operator)) }

func stageAttributes(id insight.Identity, stage *insight.Stage) []attribute.KeyValue {
	return append(pipelineAttributes(id), stageKey.String(stageName(stage.Facts)), stageIDKey.Int(stage.ID))
}

// valid mends text that came from data, for OTLP refuses a whole batch over bad UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
