package loopback

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A conversation is a request in either API. It holds all earlier steps, so the server keeps no state.
type conversation struct {
	Tools    []struct{ Name, Type string }
	Messages []struct{ Role string } // claude's
	Input    []struct{ Type string } // codex's
}

func (c conversation) tools() (names []string) {
	for _, tool := range c.Tools {
		names = append(names, cmp.Or(tool.Name, tool.Type))
	}
	return names
}

// step counts the model's earlier replies.
func (c conversation) step() (n int) {
	for _, m := range c.Messages {
		if m.Role == "assistant" {
			n++
		}
	}
	for _, item := range c.Input {
		if item.Type == "function_call" {
			n++
		}
	}
	return n
}

// playClaude answers in the Messages API. claude writes only to a file that it has read.
func playClaude(w http.ResponseWriter, c conversation, s Script) {
	type call struct{ tool, input string }
	var calls []call
	for _, e := range s.Edits {
		calls = append(calls, call{"Read", fmt.Sprintf(`{"file_path":%s}`, quote(e.Path))},
			call{"Write", fmt.Sprintf(`{"file_path":%s,"content":%s}`, quote(e.Path), quote(e.Content))})
	}
	if slices.Contains(c.tools(), "StructuredOutput") {
		calls = append(calls, call{"StructuredOutput", s.Answer})
	}
	step := c.step()
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(s.Answer)+`}`, "end_turn"
	if step < len(calls) {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, step, calls[step].tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(calls[step].input)+`}`, "tool_use"
	}
	send(w, "message_start",
		fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"scripted",`+
			`"content":[],"usage":{"input_tokens":100,"output_tokens":0}}`, step))
	send(w, "content_block_start", `,"index":0,"content_block":`+block)
	send(w, "content_block_delta", `,"index":0,"delta":`+delta)
	send(w, "content_block_stop", `,"index":0`)
	send(w, "message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":10}`)
	send(w, "message_stop", "")
}

// playCodex answers in the Responses API. codex edits through its sandboxed shell.
func playCodex(w http.ResponseWriter, c conversation, s Script) {
	step := c.step()
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quote(s.Answer) + `}]}`
	if step < len(s.Edits) {
		command := "printf %s " + shellQuote(s.Edits[step].Content) + " > " + shellQuote(s.Edits[step].Path)
		item = fmt.Sprintf(`{"type":"function_call","call_id":"call_%d","name":"exec_command","arguments":%s}`,
			step, quote(`{"login":false,"cmd":`+quote(command)+`}`))
	}
	response := fmt.Sprintf(`,"response":{"id":"resp_%d"}`, step)
	send(w, "response.created", response)
	send(w, "response.output_item.done", `,"item":`+item)
	send(w, "response.completed", response)
}

// send writes one server-sent event. Its members, if any, start with a comma.
func send(w http.ResponseWriter, event, members string) {
	_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, members)
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always has an encoding
	return string(quoted)
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
