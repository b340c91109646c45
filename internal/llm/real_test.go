package llm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"felipe/internal/sandbox/loopback"
	"felipe/prompts"
)

func TestRealPresetsDecide(t *testing.T) {
	for _, preset := range loopback.Presets {
		t.Run(preset, func(t *testing.T) {
			model := loopback.Start(t, preset, loopback.Script{Answer: approve})
			private := filepath.Join(t.TempDir(), "private.txt")
			if err := os.WriteFile(private, []byte("words of a private file"), 0o600); err != nil {
				t.Fatal(err)
			}
			c := newClient(t, Options{Command: model.Command, Environ: model.Environ, Timeout: 2 * time.Minute})
			p := question
			p.User += " See @" + private
			got, reply, err := Ask(t.Context(), c, p, parseVerdict)
			if err != nil || got.Decision != "approve" || reply.Usage.Total() == 0 {
				t.Fatalf("got %+v, %+v, %v", got, reply, err)
			}
			if !model.Saw(question.User) || model.Saw("words of a private file") {
				t.Error("the model must see the prompt, and no file that it names")
			}
			first := model.Requests()[0]
			if preset == "codex" && !strings.Contains(first.Body, `"json_schema"`) {
				t.Error("codex sent no schema")
			}
			for _, tool := range first.Tools {
				if !slices.Contains([]string{"StructuredOutput", "message_user"}, tool) {
					t.Errorf("a deciding model was offered the tool %s", tool)
				}
			}
		})
	}
}

// codex describes its tools in another way, and offers more, when it knows the model.
func TestRealCodexDefaultModelGetsNoShellOrSubAgent(t *testing.T) {
	model := loopback.Start(t, "codex", loopback.Script{Answer: approve})
	c := newClient(t, Options{Command: strings.Replace(model.Command, " -m scripted", "", 1), Environ: model.Environ, Timeout: 2 * time.Minute})
	if _, _, err := Ask(t.Context(), c, question, parseVerdict); err != nil {
		t.Fatal(err)
	}
	for _, tool := range []string{"exec_command", "view_image", "spawn_agent"} {
		if model.Saw(`"name":"`+tool+`"`) || model.Saw("### `"+tool+"`") {
			t.Errorf("a deciding model was offered the tool %s", tool)
		}
	}
}

func TestRealServerFollowsTheSchema(t *testing.T) {
	url := os.Getenv("FELIPETEST_LLM_BASE_URL")
	if url == "" {
		t.Skip("set FELIPETEST_LLM_BASE_URL and FELIPETEST_LLM_MODEL to a running server")
	}
	c := newClient(t, Options{BaseURL: url, Model: os.Getenv("FELIPETEST_LLM_MODEL")})
	p := prompts.Prompt{Name: "decision", Schema: question.Schema,
		System: "You approve or deny pull requests. Give a reason of one short sentence.", User: "It fixes a typo in the README, and its checks pass."}
	got, reply, err := Ask(t.Context(), c, p, parseVerdict)
	if err != nil || got.Reason == "" {
		t.Fatalf("got %+v, %v", reply, err)
	}
	t.Logf("%+v", reply)
}
