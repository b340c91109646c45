package text

import "testing"

func TestWhichVariablesAreSecrets(t *testing.T) {
	const long = "/b7Qk2ZxW9mPa4Rt+8LcYv1Hn"
	for name, c := range map[string]struct {
		value string
		want  bool
	}{
		"OPENAI_API_KEY":           {"short-key", true},
		"AWS_SECRET_ACCESS_KEY":    {long, true},
		"AWS_BEARER_TOKEN_BEDROCK": {long, true},
		"AZURE_OPENAI_KEY":         {long, true},
		"POSTGRES_PASSWORD":        {"postgres", false},
		"SSH_KEY":                  {"/home/ann/.ssh/id_ed25519", false},
		"KMS_KEY_ID":               {long, false},
		"STRIPE_PUBLIC_KEY":        {long, false},
		"KEYBOARD_LAYOUT":          {long, false},
	} {
		if got := IsSecretVariable(name, c.value); got != c.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}
