package encoder

import (
	"cmp"
	"fmt"
	"math"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
)

type modernConfig struct {
	NormEpsilon          float32 `json:"norm_eps"`
	HiddenActivation     string  `json:"hidden_activation"`
	ClassifierActivation string  `json:"classifier_activation"`
	ClassifierPooling    string  `json:"classifier_pooling"`

	NormBias       bool `json:"norm_bias"`
	AttentionBias  bool `json:"attention_bias"`
	MLPBias        bool `json:"mlp_bias"`
	ClassifierBias bool `json:"classifier_bias"`

	Window      int            `json:"local_attention"`
	GlobalEvery int            `json:"global_attn_every_n_layers"`
	GlobalTheta float64        `json:"global_rope_theta"`
	LocalTheta  float64        `json:"local_rope_theta"`
	RopeScaling map[string]any `json:"rope_scaling"`

	// transformers 5 writes these in place of the layers' period and the thetas.
	LayerTypes []string                  `json:"layer_types"`
	Rope       map[string]ropeParameters `json:"rope_parameters"`
}

type ropeParameters struct {
	Type  string  `json:"rope_type"`
	Theta float64 `json:"rope_theta"`
	Share float64 `json:"partial_rotary_factor"`
}

const modernDefaults = `{"norm_eps": 1e-5, "hidden_activation": "gelu", "classifier_activation": "gelu", "classifier_pooling": "cls",
	"local_attention": 128, "global_attn_every_n_layers": 3, "global_rope_theta": 160000, "local_rope_theta": 10000}`

const maxTheta = 1e12

const (
	globalLayer = "full_attention"
	localLayer  = "sliding_attention"
)

func checkModernBERT(c *config) error {
	c.Epsilon = c.NormEpsilon
	return cmp.Or(
		oneOf("hidden_activation", c.HiddenActivation, "gelu"),
		oneOf("classifier_activation", c.ClassifierActivation, "gelu"),
		oneOf("classifier_pooling", c.ClassifierPooling, "cls", "mean"),
		checkEpsilon("norm_eps", c.NormEpsilon),
		within("local_attention", c.Window, 0, maxPositions),
		refuse("an odd hidden_size over num_attention_heads", c.headSize()%2 != 0),
		refuse("rope_scaling", len(c.RopeScaling) > 0),
		within("global_rope_theta", c.GlobalTheta, 1, maxTheta),
		within("local_rope_theta", cmp.Or(c.LocalTheta, 1), 1, maxTheta),
		checkLayerTypes(c),
		checkRope(c, globalLayer),
		checkRope(c, localLayer),
	)
}

func checkLayerTypes(c *config) error {
	if len(c.LayerTypes) == 0 {
		return within("global_attn_every_n_layers", c.GlobalEvery, 1, math.MaxInt32)
	}
	for _, layerType := range c.LayerTypes {
		if err := oneOf("layer_types", layerType, globalLayer, localLayer); err != nil {
			return err
		}
	}
	return within("the size of layer_types", len(c.LayerTypes), c.Layers, c.Layers)
}

func checkRope(c *config, layerType string) error {
	rope := c.Rope[layerType]
	return cmp.Or(
		oneOf("rope_parameters: rope_type", cmp.Or(rope.Type, "default"), "default"),
		refuse("rope_parameters: partial_rotary_factor", cmp.Or(rope.Share, 1) != 1),
		within("rope_parameters: rope_theta", cmp.Or(rope.Theta, 1), 1, maxTheta),
	)
}

func (c *config) layerType(i int) string {
	switch {
	case len(c.LayerTypes) > 0:
		return c.LayerTypes[i]
	case i%c.GlobalEvery == 0:
		return globalLayer
	default:
		return localLayer
	}
}

func (c *config) theta(layerType string) float64 {
	if layerType == localLayer {
		return cmp.Or(c.Rope[layerType].Theta, c.LocalTheta, c.GlobalTheta)
	}
	return cmp.Or(c.Rope[layerType].Theta, c.GlobalTheta)
}

func readModernBERT(w *weights, n *network) {
	n.words = w.table(w.prefix+"embeddings.tok_embeddings", w.Vocabulary)
	n.firstNorm = w.norm(w.prefix+"embeddings.norm", w.NormBias)
	n.queryScales = queryScales(w.headSize(), 1)
	n.preNorm = true
	for i := range w.Layers {
		n.layers = append(n.layers, readModernLayer(w, i))
	}
	if w.head() != HeadNone {
		n.head = head{
			mean:       w.ClassifierPooling == "mean",
			dense:      w.exactLinear(w.Hidden, w.Hidden, w.ClassifierBias, "head.dense"),
			activate:   (*kernel.Set).GELU,
			norm:       w.norm("head.norm", w.NormBias),
			classifier: w.classifier("classifier"),
		}
	}
	if w.err != nil {
		return
	}
	rotary := map[string]*rotaryPositions{
		globalLayer: newRotaryPositions(w.config, globalLayer),
		localLayer:  newRotaryPositions(w.config, localLayer),
	}
	for i := range n.layers {
		n.layers[i].rotary = rotary[w.layerType(i)]
	}
}

func readModernLayer(w *weights, i int) layer {
	prefix := fmt.Sprintf("%slayers.%d.", w.prefix, i)
	nextNorm := fmt.Sprintf("%slayers.%d.attn_norm", w.prefix, i+1)
	if i == w.Layers-1 {
		nextNorm = w.prefix + "final_norm"
	}
	return layer{
		queryKeyValue:    w.linear(w.Hidden, 3*w.Hidden, w.AttentionBias, prefix+"attn.Wqkv"),
		attentionOut:     w.linear(w.Hidden, w.Hidden, w.AttentionBias, prefix+"attn.Wo"),
		afterAttention:   w.norm(prefix+"mlp_norm", w.NormBias),
		up:               w.linear(w.Hidden, 2*w.FeedForward, w.MLPBias, prefix+"mlp.Wi"),
		down:             w.linear(w.FeedForward, w.Hidden, w.MLPBias, prefix+"mlp.Wo"),
		afterFeedForward: w.norm(nextNorm, w.NormBias),
		gated:            true,
		local:            w.layerType(i) == localLayer,
		reach:            w.Window / 2,
	}
}

// rotaryPositions turns each pair of a head's dimensions, i and half+i, by an angle that grows with the position.
type rotaryPositions struct {
	half           int
	cosines, sines []float32 // half for each position
}

// newRotaryPositions rounds the angles to fp32, as PyTorch does. At far positions that shows in the result.
func newRotaryPositions(c *config, layerType string) *rotaryPositions {
	half := c.headSize() / 2
	r := &rotaryPositions{half: half, cosines: make([]float32, c.tokens()*half), sines: make([]float32, c.tokens()*half)}
	for i := range half {
		frequency := 1 / float32(math.Pow(c.theta(layerType), float64(float32(i)/float32(half))))
		for position := range c.tokens() {
			sine, cosine := math.Sincos(float64(float32(position) * frequency))
			r.cosines[position*half+i] = float32(cosine)
			r.sines[position*half+i] = float32(sine)
		}
	}
	return r
}

// rotate takes a row of heads for each position.
func (r *rotaryPositions) rotate(x matrix) {
	for position := range x.rows {
		cosines := r.cosines[position*r.half:][:r.half]
		sines := r.sines[position*r.half:][:r.half]
		for heads := x.row(position); len(heads) > 0; heads = heads[2*r.half:] {
			low, high := heads[:len(cosines)], heads[r.half:][:len(cosines)]
			for i, cosine := range cosines {
				low[i], high[i] = low[i]*cosine-high[i]*sines[i], high[i]*cosine+low[i]*sines[i]
			}
		}
	}
}
