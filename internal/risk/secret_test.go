package risk_test

import (
	"fmt"
	"strings"
	"testing"

	"felipe/internal/risk"
)

func privateKey(lineBreak string) string {
	const label = "RSA PRIVATE KEY-----"
	rows := []string{"-----BEGIN " + label, noise("a", 64), noise("b", 64), "-----END " + label}
	return strings.Join(rows, lineBreak)
}

func TestSecret(t *testing.T) {
	hex := fmt.Sprintf("%x", noise("hex", 16))
	raises(t, risk.Secret,
		added("a.rb", `Stripe.key = "sk_`+`live_`+noise("s", 24)+`"`),
		added("a.py", `client = OpenAI("sk-`+`proj-`+noise("o", 48)+`")`),
		added("a.ts", `// was: sk-`+`ant-api03-`+noise("c", 90)),
		added("README.md", "Use AI"+"za"+noise("g", 35)),
		added(".npmrc", "//packages.example.com/:_authToken="+noise("n", 36)),
		added("a_test.go", `const token = "glpat`+`-`+noise("l", 20)+`"`),
		added("account.json", `{"private_key": "`+privateKey(`\n`)+`"}`),
		added("deploy/id_rsa", privateKey("\n")),
		added("A.java", `private static final String CLIENT_SECRET = "`+hex+`";`),
		added("a.rs", `const API_KEY: &str = "`+noise("r", 32)+`";`),
		added("a.php", `define('DB_PASSWORD', '`+noise("p", 20)+`');`),
		added("a.cs", `var c = "Server=db;User Id=sa;Password=`+noise("w", 18)+`;";`),
		added("Dockerfile", "ENV API_TOKEN "+noise("d", 32)),
		added("app.yml", "db:\n  password: Wint3r!Harb0r"),
		added("settings.py", `SECRET_KEY = "`+noise("j", 50)+`"`),
		added("a.sh", `curl -H "Authorization: Bearer `+noise("b", 40)+`" $URL`),
		added("a.js", `connect("mongodb+srv://app:`+noise("m", 16)+`@db.example.com/app")`),
		risk.File{Path: "release.p12", Binary: true, Added: true},
	)
	quiet(t,
		added("a.py", `token = response.json()["access_token"]`+"\n"+`password = get_password_from_vault2(name)`),
		added("a.go", `const tokenHeader = "X-Amz-Security-Token"`+"\n"+`secretKey := cfg.Auth.SecretKeyV2`),
		added("a.ts", `const apiKey = "OPENAI_API_KEY_FOR_V2_TESTS"; const cacheKey = "`+hex+`"`),
		added("a.ts", `const publicKey = "`+noise("p", 44)+`"; const c = "task-runner-with-a-very-long-name-for-v2"`),
		added("ci.yml", "token: ${{ secrets.GITHUB_TOKEN }}\npassword: postgres\n"+
			"url: postgres://postgres:postgres@db/app"),
		added("docs/aws.md", "AKIA"+"IOSFODNN7EXAMPLE and sk-"+strings.Repeat("x", 40)),
		added("a.go", `if strings.HasPrefix(s, "-----BEGIN RSA PRIVATE `+`KEY-----") { return parse(s) }`),
		added("login_test.py", `login("ann", password="Wint3r!Harb0r")`),
		added("en.json", `{"password": "Passwort", "forgotPassword": "Forgot it?"}`),
		added("go.sum", "example.com/oauth2/token v1.2.3 h1:"+noise("h", 43)+"="),
	)
}

func TestRedactHidesEveryValueThatThePatchShows(t *testing.T) {
	values := []string{noise("new", 36), noise("old", 36), noise("kept", 32), noise("told", 36), noise("a", 64)}
	c := change{Description: "Try gh" + "p_" + values[3], Files: []risk.File{
		edited("a.sh", fmt.Sprintf("+A=gh%s\n-A=gh%s\n API_KEY=%s", "p_"+values[0], "p_"+values[1], values[2])),
		added("a.pem", privateKey("\n")),
	}}
	report := scan(c).Without([]string{"secret"})
	shown := report.Redact(fmt.Sprint(c)) + fmt.Sprintf("%+v", scan(c))
	for _, value := range values {
		if strings.Contains(shown, value[8:24]) {
			t.Errorf("%s is shown in %s", value, shown)
		}
	}
	if !strings.Contains(shown, " API_KEY=REDACTED\n") {
		t.Errorf("more than the value is gone: %s", shown)
	}
}

func TestRedactKnowsASecretThatWasCut(t *testing.T) {
	value := noise("cut", 40)
	report := risk.Scan([]risk.File{added("a.env", "API_KEY="+value)})
	if got := report.Redact("found " + value[:15] + "…\n" + value[20:]); got != "found REDACTED…\nREDACTED" {
		t.Errorf("got %q", got)
	}
}

func TestATextCannotHideCodeElsewhere(t *testing.T) {
	name := noise("name", 20)
	got := risk.Redact("token=" + name + "\n\n+run(" + name + ")")
	if want := "token=REDACTED\n\n+run(" + name + ")"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
