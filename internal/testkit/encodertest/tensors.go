package encodertest

import (
	"fmt"
	"hash/crc64"
	"math"
	"math/rand/v2"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/safetensors"
)

type builder struct {
	Spec
	config  map[string]any
	tensors map[string]safetensors.Tensor
}

func (s Spec) tensors(config map[string]any) map[string]safetensors.Tensor {
	b := &builder{Spec: s, config: config, tensors: map[string]safetensors.Tensor{}}
	switch {
	case s.Family == "modernbert":
		b.modernBERT(b.prefix("model."))
	case s.Family == "deberta-v2":
		b.deBERTa(b.prefix("deberta."))
	case s.isRoBERTa():
		b.bert(b.prefix("roberta."), "classifier.dense", "classifier.out_proj")
	default:
		b.bert(b.prefix("bert."), "bert.pooler.dense", "classifier")
	}
	return b.tensors
}

func (b *builder) prefix(withHead string) string {
	if b.Head == "" {
		return ""
	}
	return withHead
}

func (b *builder) on(option string) bool {
	return b.config[option] == true
}

func (b *builder) number(option string) int {
	number, _ := b.config[option].(int)
	return number
}

// random adds a tensor whose values lie evenly within spread of centre, and depend on its name alone.
func (b *builder) random(name string, centre, spread float64, shape ...int) {
	source := rand.NewPCG(crc64.Checksum([]byte(name), crc64.MakeTable(crc64.ISO)), 0)
	count := 1
	for _, length := range shape {
		count *= length
	}
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(centre + spread*float64(int64(source.Uint64()))/(1<<63))
	}
	b.tensors[name] = safetensors.Tensor{Shape: shape, Values: values}
}

func (b *builder) table(name string, rows int) {
	b.random(name+".weight", 0, 1, rows, b.Hidden)
}

func (b *builder) linear(name string, inputs, outputs int, biased bool) {
	b.random(name+".weight", 0, 2/math.Sqrt(float64(inputs)), outputs, inputs)
	if biased {
		b.random(name+".bias", 0, 0.25, outputs)
	}
}

func (b *builder) norm(name string, biased bool) {
	b.random(name+".weight", 1, 0.25, b.Hidden)
	if biased {
		b.random(name+".bias", 0, 0.25, b.Hidden)
	}
}

func (b *builder) bert(prefix, dense, classifier string) {
	b.table(prefix+"embeddings.position_embeddings", b.positions())
	b.table(prefix+"embeddings.token_type_embeddings", 2)
	b.bertEncoder(prefix, "query", "key", "value")
	b.bertHead(dense, classifier)
}

func (b *builder) bertEncoder(prefix string, projections ...string) {
	b.table(prefix+"embeddings.word_embeddings", b.Vocabulary)
	b.norm(prefix+"embeddings.LayerNorm", true)
	for i := range b.Layers {
		layer := fmt.Sprintf("%sencoder.layer.%d.", prefix, i)
		for _, name := range projections {
			b.linear(layer+"attention.self."+name, b.Hidden, b.Hidden, true)
		}
		b.linear(layer+"attention.output.dense", b.Hidden, b.Hidden, true)
		b.norm(layer+"attention.output.LayerNorm", true)
		b.linear(layer+"intermediate.dense", b.Hidden, b.FeedForward, true)
		b.linear(layer+"output.dense", b.FeedForward, b.Hidden, true)
		b.norm(layer+"output.LayerNorm", true)
	}
}

func (b *builder) bertHead(dense, classifier string) {
	switch b.Head {
	case Sequence:
		b.linear(dense, b.Hidden, b.Hidden, true)
		b.linear(classifier, b.Hidden, len(b.Labels), true)
	case Token:
		b.linear("classifier", b.Hidden, len(b.Labels), true)
	}
}

func (b *builder) deBERTa(prefix string) {
	projections := []string{"query_proj", "key_proj", "value_proj"}
	if !b.on("share_att_key") {
		projections = append(projections, "pos_query_proj", "pos_key_proj")
	}
	b.bertEncoder(prefix, projections...)
	b.bertHead("pooler.dense", "classifier")
	span := b.number("position_buckets")
	if span <= 0 {
		span = b.MaxTokens
	}
	b.table(prefix+"encoder.rel_embeddings", 2*span)
	if b.config["norm_rel_ebd"] == "layer_norm" {
		b.norm(prefix+"encoder.LayerNorm", true)
	}
	if b.on("position_biased_input") {
		b.table(prefix+"embeddings.position_embeddings", b.positions())
	}
	if types := b.number("type_vocab_size"); types > 0 {
		b.table(prefix+"embeddings.token_type_embeddings", types)
	}
	if size := b.number("conv_kernel_size"); size > 0 {
		b.random(prefix+"encoder.conv.conv.weight", 0, 0.25, b.Hidden, b.Hidden, size)
		b.random(prefix+"encoder.conv.conv.bias", 0, 0.25, b.Hidden)
		b.norm(prefix+"encoder.conv.LayerNorm", true)
	}
}

func (b *builder) modernBERT(prefix string) {
	b.table(prefix+"embeddings.tok_embeddings", b.Vocabulary)
	b.norm(prefix+"embeddings.norm", b.on("norm_bias"))
	for i := range b.Layers {
		layer := fmt.Sprintf("%slayers.%d.", prefix, i)
		if i > 0 {
			b.norm(layer+"attn_norm", b.on("norm_bias"))
		}
		b.linear(layer+"attn.Wqkv", b.Hidden, 3*b.Hidden, b.on("attention_bias"))
		b.linear(layer+"attn.Wo", b.Hidden, b.Hidden, b.on("attention_bias"))
		b.norm(layer+"mlp_norm", b.on("norm_bias"))
		b.linear(layer+"mlp.Wi", b.Hidden, 2*b.FeedForward, b.on("mlp_bias"))
		b.linear(layer+"mlp.Wo", b.FeedForward, b.Hidden, b.on("mlp_bias"))
	}
	b.norm(prefix+"final_norm", b.on("norm_bias"))
	if b.Head != "" {
		b.linear("head.dense", b.Hidden, b.Hidden, b.on("classifier_bias"))
		b.norm("head.norm", b.on("norm_bias"))
		b.linear("classifier", b.Hidden, len(b.Labels), true)
	}
}
