package encoder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
)

// DeBERTa-v3 has v2's architecture and model_type.
type debertaConfig struct {
	RelativeAttention bool   `json:"relative_attention"`
	RelativeTerms     any    `json:"pos_att_type"` // a list, or names between bars
	MaxDistance       int    `json:"max_relative_positions"`
	Buckets           int    `json:"position_buckets"`
	SharedProjections bool   `json:"share_att_key"`
	RelativeNorm      string `json:"norm_rel_ebd"`
	EmbedPositions    bool   `json:"position_biased_input"`

	EmbeddingSize     int    `json:"embedding_size"`
	AttentionHeadSize int    `json:"attention_head_size"`
	PoolerSize        int    `json:"pooler_hidden_size"`
	PoolerActivation  string `json:"pooler_hidden_act"`

	ConvolutionSize       int    `json:"conv_kernel_size"`
	ConvolutionGroups     int    `json:"conv_groups"`
	ConvolutionActivation string `json:"conv_act"`
}

const debertaDefaults = `{"layer_norm_eps": 1e-7, "type_vocab_size": 0, "position_biased_input": true, "norm_rel_ebd": "none",
	"pooler_hidden_act": "gelu", "conv_groups": 1, "conv_act": "tanh"}`

const (
	maxRelativeSpan    = 1024
	maxConvolutionSize = 7
)

var activations = map[string]func(*kernel.Set, []float32){"gelu": (*kernel.Set).GELU, "tanh": tanh}

func checkDeBERTa(c *config) error {
	differs := func(size, usual int) bool { return size != 0 && size != usual }
	return cmp.Or(
		oneOf("hidden_act", c.Activation, "gelu"),
		oneOf("pooler_hidden_act", c.PoolerActivation, "gelu", "tanh"),
		checkEpsilon("layer_norm_eps", c.Epsilon),
		within("type_vocab_size", c.TokenTypes, 0, maxTokenTypes),
		refuse("an embedding_size other than hidden_size", differs(c.EmbeddingSize, c.Hidden)),
		refuse("a pooler_hidden_size other than hidden_size", differs(c.PoolerSize, c.Hidden)),
		refuse("an attention_head_size other than hidden_size over the heads", differs(c.AttentionHeadSize, c.headSize())),
		checkRelativeAttention(c),
		checkConvolution(c),
	)
}

func checkRelativeAttention(c *config) error {
	err := cmp.Or(
		refuse("DeBERTa without relative_attention", !c.RelativeAttention),
		oneOf("pos_att_type", c.relativeTerms(), "c2p|p2c"),
		oneOf("norm_rel_ebd", c.RelativeNorm, "layer_norm", "none"),
	)
	if c.Buckets <= 0 {
		return cmp.Or(err, within("max_relative_positions", c.maxDistance(), 1, maxRelativeSpan))
	}
	return cmp.Or(
		err,
		within("position_buckets", c.Buckets, 2, maxRelativeSpan),
		within("max_relative_positions", c.maxDistance(), c.Buckets/2+2, maxPositions),
	)
}

func checkConvolution(c *config) error {
	if c.ConvolutionSize <= 0 {
		return nil
	}
	return cmp.Or(
		within("conv_kernel_size", c.ConvolutionSize, 1, maxConvolutionSize),
		refuse("an even conv_kernel_size", c.ConvolutionSize%2 == 0),
		within("conv_groups", c.ConvolutionGroups, 1, 1),
		oneOf("conv_act", c.ConvolutionActivation, "gelu", "tanh"),
	)
}

// relativeTerms returns pos_att_type in one spelling.
func (c *config) relativeTerms() string {
	var terms []string
	switch value := c.RelativeTerms.(type) {
	case string:
		terms = strings.Split(strings.ToLower(strings.ReplaceAll(value, " ", "")), "|")
	case []any:
		for _, term := range value {
			terms = append(terms, fmt.Sprint(term))
		}
	}
	slices.Sort(terms)
	return strings.Join(terms, "|")
}

func (c *config) maxDistance() int {
	if c.MaxDistance < 1 {
		return c.Positions
	}
	return c.MaxDistance
}

// relativeSpan is the number of relative positions on each side of a token.
func (c *config) relativeSpan() int {
	if c.Buckets > 0 {
		return c.Buckets
	}
	return c.maxDistance()
}

func readDeBERTa(w *weights, n *network) {
	readBERTEmbeddings(w, n, w.EmbedPositions)
	n.queryScales = queryScales(w.headSize(), 3)
	for i := range w.Layers {
		n.layers = append(n.layers, readBERTLayer(w, i, "_proj"))
	}
	readRelativePositions(w, n)
	if w.ConvolutionSize > 0 {
		n.layers[0].convolution = readConvolution(w)
	}
	n.head = readBERTHead(w, "pooler.dense", "classifier")
	n.head.activate = activations[w.PoolerActivation]
}

// convolution mixes each token's embedding with its neighbours'. The result joins the first layer's output.
type convolution struct {
	size     int
	weights  *linear // its input is the neighbours, interleaved
	activate func(*kernel.Set, []float32)
	norm     *norm
}

func readConvolution(w *weights) *convolution {
	prefix := w.prefix + "encoder.conv."
	rows := w.tensor(prefix+"conv.weight", w.Hidden, w.Hidden, w.ConvolutionSize)
	bias := w.bias(prefix+"conv", w.Hidden, true)
	if w.err != nil {
		return nil
	}
	return &convolution{
		size:     w.ConvolutionSize,
		weights:  newLinear(w.kernels, dense(rows, w.Hidden*w.ConvolutionSize), bias, w.bf16),
		activate: activations[w.ConvolutionActivation],
		norm:     w.norm(prefix+"LayerNorm", true),
	}
}

// convolve sets convolved from state.
func (p *pass) convolve(c *convolution) {
	tokens := p.state.rows
	neighbours := &p.queryKeyValue
	neighbours.resize(tokens, p.hidden*c.size)
	clear(neighbours.data)
	for token := range tokens {
		row := neighbours.row(token)
		leftmost := token - c.size/2
		for neighbour := max(0, leftmost); neighbour < min(tokens, leftmost+c.size); neighbour++ {
			for j, v := range p.state.row(neighbour) {
				row[j*c.size+neighbour-leftmost] = v
			}
		}
	}
	p.apply(c.weights, &p.convolved, *neighbours)
	for token := range tokens {
		c.activate(p.kernels, p.convolved.row(token))
	}
}
