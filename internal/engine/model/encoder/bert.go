package encoder

import (
	"cmp"
	"errors"
	"fmt"
)

const maxTokenTypes = 1024

func checkBERT(c *config) error {
	return cmp.Or(
		oneOf("hidden_act", c.Activation, "gelu"),
		oneOf("position_embedding_type", cmp.Or(c.PositionType, "absolute"), "absolute"),
		checkEpsilon("layer_norm_eps", c.Epsilon),
		within("type_vocab_size", c.TokenTypes, 1, maxTokenTypes),
	)
}

func checkEpsilon(key string, epsilon float32) error {
	return within(key, epsilon, 1e-30, 1)
}

func checkRoBERTa(c *config) error {
	if c.PadID == nil {
		return errors.New("pad_token_id is null, and RoBERTa counts positions from it")
	}
	c.reservedPositions = *c.PadID + 1
	return cmp.Or(checkBERT(c), within("pad_token_id", *c.PadID, 0, c.Positions-2))
}

func readBERT(w *weights, n *network) {
	readBERTEncoder(w, n)
	n.head = readBERTHead(w, w.prefix+"pooler.dense", "classifier")
}

func readRoBERTa(w *weights, n *network) {
	readBERTEncoder(w, n)
	n.padID = *w.PadID
	n.head = readBERTHead(w, "classifier.dense", "classifier.out_proj")
}

func readBERTEncoder(w *weights, n *network) {
	readBERTEmbeddings(w, n, true)
	n.queryScales = queryScales(w.headSize(), 1)
	for i := range w.Layers {
		n.layers = append(n.layers, readBERTLayer(w, i, ""))
	}
}

func readBERTEmbeddings(w *weights, n *network, positions bool) {
	prefix := w.prefix + "embeddings."
	n.words = w.table(prefix+"word_embeddings", w.Vocabulary)
	if positions {
		n.positions = w.table(prefix+"position_embeddings", w.Positions)
	}
	if w.TokenTypes > 0 {
		n.tokenType = w.table(prefix+"token_type_embeddings", w.TokenTypes)
	}
	n.firstNorm = w.norm(prefix+"LayerNorm", true)
}

func bertLayerPrefix(w *weights, i int) string {
	return fmt.Sprintf("%sencoder.layer.%d.", w.prefix, i)
}

// readBERTLayer reads a layer whose query, key and value have names that end in suffix.
func readBERTLayer(w *weights, i int, suffix string) layer {
	prefix := bertLayerPrefix(w, i)
	self := prefix + "attention.self."
	return layer{
		queryKeyValue:    w.linear(w.Hidden, w.Hidden, true, self+"query"+suffix, self+"key"+suffix, self+"value"+suffix),
		attentionOut:     w.linear(w.Hidden, w.Hidden, true, prefix+"attention.output.dense"),
		afterAttention:   w.norm(prefix+"attention.output.LayerNorm", true),
		up:               w.linear(w.Hidden, w.FeedForward, true, prefix+"intermediate.dense"),
		down:             w.linear(w.FeedForward, w.Hidden, true, prefix+"output.dense"),
		afterFeedForward: w.norm(prefix+"output.LayerNorm", true),
	}
}

// readBERTHead takes the names of a sequence head's two matrices. Token heads are all alike.
func readBERTHead(w *weights, pooler, classifier string) head {
	switch w.head() {
	case HeadSequence:
		return head{dense: w.exactLinear(w.Hidden, w.Hidden, true, pooler), activate: tanh, classifier: w.classifier(classifier)}
	case HeadToken:
		return head{classifier: w.classifier("classifier")}
	default:
		return head{}
	}
}
