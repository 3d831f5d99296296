package redact

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{"hunter2!", "got hunter2!.", "got [redacted]."},
		{"hunter2!", "got aHVudGVyMiE=", "got [redacted]"},
		{"a\"b<c>d", `{"v":"a\"b\u003cc\u003ed"}`, `{"v":"[redacted]"}`},
		{"a\"b<c>d", `"{\"v\":\"a\\\"b\\u003cc\\u003ed\"}"`, `"{\"v\":\"[redacted]\"}"`},
		{"line one\nline two", "near: line two", "near: [redacted]"},
		{"pin", `"pin" is spinning`, `"[redacted]" is spinning`},
		{"a b&c/d", "db://u:a+b%26c%2Fd@host", "db://u:[redacted]@host"},
		{"hunter2!", "yaml: unknown anchor 'other' referenced", "yaml: unknown anchor 'other' referenced"},
		{"name: app", `no Service "app"`, `no Service "app"`},
		{"", "nothing to hide", "nothing to hide"},
	} {
		var secrets Secrets
		secrets.Add(c.secret)
		if got := secrets.Text(c.text); got != c.want {
			t.Errorf("%q in %q gives %q, want %q", c.secret, c.text, got, c.want)
		}
	}
}

func TestSecretWithinLongerBase64(t *testing.T) {
	const password = "correct-horse-99"
	var secrets Secrets
	secrets.Add(password)
	for _, before := range []string{"user:", "admin:", "someone", ""} {
		for _, after := range []string{"", "@", "@h", "@host"} {
			got := secrets.Text(base64.StdEncoding.EncodeToString([]byte(before + password + after)))
			// What is left may hold the other text, its padding, and a character at each end of the secret.
			if most := len(Mask) + len(before+after)*4/3 + 5; !strings.Contains(got, Mask) || len(got) > most {
				t.Errorf("between %q and %q, the password gives %s", before, after, got)
			}
		}
	}
}

func TestWhatTheYAMLParserQuotesIsMasked(t *testing.T) {
	for _, password := range []string{"*Zk81hqPw", "*Zk81hqPw!x", "{{Zk81hqPw}}", "{[Zk81hqPw]}", "!!int Zk81hqPw", "&Zk81hqPw [*Zk81hqPw]"} {
		var secrets Secrets
		secrets.Add(password)
		_, err := yaml.YAMLToJSON([]byte("password: " + password))
		if err == nil || strings.Contains(secrets.Text(err.Error()), "Zk81") {
			t.Errorf("%s gives the error %v", password, err)
		}
	}
}

func TestWhatYAMLMakesOfASecretIsMasked(t *testing.T) {
	long := strings.Repeat("host=db.example.com ", 6) + "password=Zk81hqPw"
	for _, secret := range []string{long, "*'" + long, "*Zk81'hqPw"} {
		var secrets Secrets
		secrets.Add(secret)
		// Each is broken at another place.
		text, err := yaml.Marshal(map[string]any{"a": secret, "other": "stays", "nested": map[string]string{strings.Repeat("b", 30): secret}})
		for _, text := range []string{string(text), strconv.Quote(string(text))} {
			if got := secrets.LongText(text); err != nil || strings.Contains(got, "Zk81") || strings.Contains(got, "host") || !strings.Contains(got, "other: stays") {
				t.Errorf("%s gives %s (%v)", text, got, err)
			}
		}
	}
}

func TestIsCredential(t *testing.T) {
	for key, want := range map[string]bool{
		"password": true, "auth.rootPassword": true, "API_KEY": true, "clientSecret": true,
		"secretName": false, "existingSecret": false, "tokenFile": false, "image": false,
	} {
		if IsCredential(key) != want {
			t.Errorf("IsCredential(%q) is %t", key, !want)
		}
	}
}

func TestManifest(t *testing.T) {
	got := new(Secrets).Manifest(`---
# Source: app/map.yaml
kind: ConfigMap   # Secret is only mentioned
data: {url: "db://u:hunter2!@host"}
---
# Source: app/secret.yaml
kind: List
items: [{kind: Secret, data: {a: aHVudGVyMiE=}, stringData: {b: x}}]
---
kind: Secret
stringData: {broken
`)
	want := `---
# Source: app/map.yaml
kind: ConfigMap   # Secret is only mentioned
data: {url: "db://u:[redacted]@host"}
---
# Source: app/secret.yaml
items:
- data:
    a: '[redacted]'
  kind: Secret
  stringData:
    b: '[redacted]'
kind: List
---
# [redacted]
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func FuzzManifest(f *testing.F) {
	for _, seed := range []string{"hunter2", "\n---\n", `"'\`, "\x00\xff", "é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		encoded := base64.StdEncoding.EncodeToString([]byte("MARK" + data + "MARK"))
		got := new(Secrets).Manifest(fmt.Sprintf("kind: Secret\ndata: {a: %s}\nstringData: {b: %+q}\n", encoded, "MARK"+data))
		if strings.Contains(got, "MARK") || strings.Contains(got, encoded) {
			t.Errorf("%q is left in %s", data, got)
		}
	})
}

func BenchmarkLargeSecretThatIsCopied(b *testing.B) {
	var secret, manifest strings.Builder
	for i := range 20000 {
		line := fmt.Sprintf("setting number %d is on\nthe same line\n", i)
		secret.WriteString(line)
		manifest.WriteString("    " + line)
	}
	var secrets Secrets
	secrets.Add(secret.String())
	for b.Loop() {
		secrets.Find(manifest.String())
	}
}
