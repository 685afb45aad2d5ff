package llm

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
)

// EmbedTask says which side of a search a text is on. Many models embed the two differently.
type EmbedTask int

// The tasks. The zero value tells the provider of none.
const (
	EmbedDocument EmbedTask = iota + 1
	EmbedQuery
)

// MaxDimensions is the longest vector that is accepted.
const MaxDimensions = 8192

// Embedding is a request for the vectors of some texts, none of which is blank.
type Embedding struct {
	Task  EmbedTask
	Texts []string
	// Dimensions asks for shorter vectors. With 0 they have the model's own length.
	Dimensions int
}

// Embedded is the answer to an [Embedding].
type Embedded struct {
	// Vectors has one for each text, in order. All have the same dimensions, and length 1.
	Vectors [][]float32
	// Tokens is 0 for a host that reports none.
	Tokens int64
}

// embedder is one provider's API for embeddings.
type embedder struct {
	// batch is how many texts a request may hold.
	batch  int
	encode func(t Target, e Embedding, h http.Header) (path string, body any)
	decode func(data []byte, h http.Header) (Embedded, error)
}

func embedderFor(wire Wire, model string) embedder {
	switch wire {
	case WireChat, WireResponses:
		// OpenAI takes 2,048, but a local server needs seconds for each hundred.
		return embedder{64, encodeOpenAIEmbedding, decodeOpenAIEmbedding}
	case WireGemini:
		return embedder{100, encodeGeminiEmbedding, decodeGeminiEmbedding}
	case WireBedrock:
		return bedrockEmbedder(model)
	default:
		return embedder{}
	}
}

// EmbedBatch returns how many texts one request for this model may hold, or 0 if the wire format cannot embed with it.
func EmbedBatch(wire Wire, model string) int { return embedderFor(wire, model).batch }

// Embed asks once, for at most [EmbedBatch] texts. It fails as [Client.Stream] does.
func (c *Client) Embed(ctx context.Context, t Target, e Embedding) (got Embedded, err error) {
	api := embedderFor(t.Wire, t.Model)
	header := http.Header{"Accept": {"application/json"}}
	path, body := api.encode(t, e, header)
	err = c.post(ctx, t, path, header, body, func(h http.Header, r io.Reader) error {
		data, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		if got, err = api.decode(data, h); err != nil {
			return malformed(err)
		}
		if len(got.Vectors) == 0 && present(errorField(data)) { // OpenRouter reports errors under HTTP 200.
			return Classify(0, h, data)
		}
		return got.normalize(e)
	})
	got.Tokens = min(max(got.Tokens, 0), maxTokenCount)
	return got, err
}

// errorField returns a reply's error field.
func errorField(data []byte) json.RawMessage {
	var reply envelope
	_ = json.Unmarshal(data, &reply) // A field of another type stays empty.
	return reply.Error
}

// normalize checks the vectors and scales them to length 1, which Gemini's shortened ones do not have.
func (got Embedded) normalize(asked Embedding) error {
	if len(got.Vectors) != len(asked.Texts) {
		return Fail(ClassInvalidOutput, fmt.Sprintf("%d vectors came for %d texts", len(got.Vectors), len(asked.Texts)))
	}
	for _, v := range got.Vectors {
		var squares float64
		for _, x := range v {
			squares += float64(x) * float64(x)
		}
		switch {
		case squares == 0 || math.IsNaN(squares) || math.IsInf(squares, 0) || len(v) != len(got.Vectors[0]):
			return Fail(ClassInvalidOutput, "a vector is empty, is not numbers, or has other dimensions than the rest")
		case len(v) > MaxDimensions:
			return Fail(ClassInvalidOutput, fmt.Sprintf("a vector is over the limit of %d dimensions", MaxDimensions))
		case asked.Dimensions != 0 && len(v) != asked.Dimensions:
			return Fail(ClassInvalidOutput, fmt.Sprintf("the vectors have %d dimensions, and the catalog says %d", len(v), asked.Dimensions))
		}
		length := math.Sqrt(squares)
		for i := range v {
			v[i] = float32(float64(v[i]) / length)
		}
	}
	return nil
}

func encodeOpenAIEmbedding(t Target, e Embedding, h http.Header) (string, any) {
	bearer(h, t.Key)
	return "/embeddings", struct {
		Model      string   `json:"model"`
		Input      []string `json:"input"`
		Dimensions int      `json:"dimensions,omitempty"`
		Format     string   `json:"encoding_format"`
	}{t.Model, e.Texts, e.Dimensions, "float"}
}

// openAIVector is a list of numbers, or their bytes in base64.
type openAIVector []float32

// UnmarshalJSON takes either.
func (v *openAIVector) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]float32)(v))
	}
	var packed []byte
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	*v = make([]float32, len(packed)/4)
	_, err := binary.Decode(packed, binary.LittleEndian, []float32(*v))
	return err
}

func decodeOpenAIEmbedding(data []byte, _ http.Header) (Embedded, error) {
	var reply struct {
		Data list[struct {
			Index  *int         `json:"index"`
			Vector openAIVector `json:"embedding"`
		}] `json:"data"`
		Usage struct {
			Tokens int64 `json:"prompt_tokens"`
		} `json:"usage"`
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return Embedded{}, err
	}
	got := Embedded{make([][]float32, len(reply.Data)), reply.Usage.Tokens}
	for i, item := range reply.Data {
		if item.Index != nil {
			i = *item.Index
		}
		if i < 0 || i >= len(got.Vectors) {
			return got, fmt.Errorf("a vector has the index %d", i)
		}
		got.Vectors[i] = item.Vector
	}
	return got, nil
}

var geminiTasks = map[EmbedTask]string{EmbedDocument: "RETRIEVAL_DOCUMENT", EmbedQuery: "RETRIEVAL_QUERY"}

func encodeGeminiEmbedding(t Target, e Embedding, h http.Header) (string, any) {
	geminiKey(h, t.Key)
	type one struct {
		Model      string        `json:"model"`
		Content    geminiContent `json:"content"`
		Task       string        `json:"taskType,omitempty"`
		Dimensions int           `json:"outputDimensionality,omitempty"`
	}
	var body struct {
		Requests []one `json:"requests"`
	}
	for _, text := range e.Texts {
		body.Requests = append(body.Requests, one{"models/" + t.Model, geminiContent{Parts: []geminiPart{{Text: &text}}}, geminiTasks[e.Task], e.Dimensions})
	}
	return "/models/" + url.PathEscape(t.Model) + ":batchEmbedContents", body
}

func decodeGeminiEmbedding(data []byte, _ http.Header) (Embedded, error) {
	var reply struct {
		Embeddings list[struct {
			Values []float32 `json:"values"`
		}] `json:"embeddings"`
		Usage struct {
			Tokens int64 `json:"promptTokenCount"`
		} `json:"usageMetadata"`
	}
	err := json.Unmarshal(data, &reply)
	got := Embedded{Tokens: reply.Usage.Tokens}
	for _, e := range reply.Embeddings {
		got.Vectors = append(got.Vectors, e.Values)
	}
	return got, err
}
