// Package mock is a scripted model on loopback. It speaks the four wire formats
// that the harnesses use, and records what each of them tells the model.
package mock

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Model serves any number of conversations at once.
type Model struct {
	URL string // http://127.0.0.1:PORT

	server        http.Server
	mu            sync.Mutex
	conversations []*Conversation
}

// Start serves a model on a free loopback port.
func Start() (*Model, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the mock model: %w", err)
	}
	m := &Model{URL: "http://" + listener.Addr().String()}
	m.server.Handler = m
	go m.server.Serve(listener) //nolint:errcheck // It ends with ErrServerClosed.
	return m, nil
}

// Close stops the model.
func (m *Model) Close() error {
	return m.server.Close()
}

// Script opens a conversation. A harness joins it by sending its Prompt, as
// the user's first message or as the task of a subagent.
func (m *Model) Script(steps ...Step) *Conversation {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := newConversation(len(m.conversations)+1, steps)
	m.conversations = append(m.conversations, c)
	return c
}

// A request is what a harness sent, whatever its wire format.
type request struct {
	tools    []Tool
	system   []string
	messages []string
	results  map[string]string // by call id
}

// A reply is one tool call, or else text that ends the turn.
type reply struct {
	id   string
	call *Call
	text string
}

// A format is one vendor's API.
type format struct {
	path   string // part of the request's path, in lower case
	decode func(body gjson.Result) request
	encode func(w http.ResponseWriter, r *http.Request, body gjson.Result, answer reply)
}

var formats = []format{
	{"/v1/messages", decodeMessages, encodeMessages},
	{"/responses", decodeResponses, encodeResponses},
	{"/chat/completions", decodeChat, encodeChat},
	{"generatecontent", decodeGemini, encodeGemini},
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	path := strings.ToLower(r.URL.Path)
	for _, f := range formats {
		if r.Method == http.MethodPost && strings.Contains(path, f.path) && !strings.HasSuffix(path, "count_tokens") {
			body := gjson.ParseBytes(data)
			f.encode(w, r, body, m.answer(body, f.decode(body)))
			return
		}
	}
	http.NotFound(w, r)
}

func (m *Model) answer(body gjson.Result, req request) reply {
	// A request for a title or a summary offers no tool, or dictates the answer's form.
	aside := len(req.tools) == 0 || body.Get("tool_choice.type").Str == "function" || body.Get("text.format").Exists()
	if c := m.owner(req); c != nil && !aside {
		return c.advance(req)
	}
	return reply{id: "aside", text: "Done."}
}

// owner returns the conversation whose prompt comes first in the request:
// a parent may later be told its subagent's prompt.
func (m *Model) owner(req request) (owner *Conversation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	text := strings.Join(req.messages, "\n")
	for _, c := range m.conversations {
		if before, _, found := strings.Cut(text, c.Prompt); found {
			owner, text = c, before
		}
	}
	return owner
}

// textOf flattens a message's content: a string, or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var parts []string
	for _, part := range content.Array() {
		parts = append(parts, cmp.Or(part.Get("text").String(), part.Raw))
	}
	return strings.Join(parts, "\n")
}
