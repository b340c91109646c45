// Package notify tells the owner what a run did, through a webhook, so that a run that fails at
// night is not silent. It sends once and does not retry: the record itself is on GitHub.
package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"felipe/internal/text"
)

const timeout = 15 * time.Second

// Options say where a digest goes.
type Options struct {
	URL     string // a secret; "" sends nothing
	Format  string // "slack", which is the default, or "ntfy"
	Secrets text.Secrets
}

// Send posts the digest if the run did something or failed. No error holds any part of the URL.
func Send(ctx context.Context, o Options, d Digest) error {
	if o.URL == "" || d.Err == nil && len(d.news()) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := request(ctx, o, d)
	if err != nil {
		return fmt.Errorf("send the digest: %w", err)
	}
	// A redirect would turn the POST into a GET, which succeeds and delivers nothing.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return fmt.Errorf("send the digest to FELIPE_WEBHOOK_URL: %w", cause(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		// The reply's own words are left out: error pages often repeat the path.
		return fmt.Errorf("send the digest: the webhook answered %d %s: "+
			"check FELIPE_WEBHOOK_URL and FELIPE_WEBHOOK_FORMAT",
			resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}

type slackMessage struct {
	Text        string `json:"text"`
	Markdown    bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func request(ctx context.Context, o Options, d Digest) (*http.Request, error) {
	body, header := []byte(d.text(o.Secrets)), http.Header{}
	if o.Format == "ntfy" {
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("Title", "Felipe")
		if d.failed() {
			header.Set("Tags", "warning")
		}
	} else {
		body, _ = json.Marshal(slackMessage{Text: string(body)}) // a string and three booleans cannot fail
		header.Set("Content-Type", "application/json")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("FELIPE_WEBHOOK_URL is not a URL")
	}
	req.Header = header
	return req, nil
}

// cause says why a request failed, without the address: with some services the host is the secret.
func cause(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("look up its host: " + dns.Err)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	if request, ok := errors.AsType[*url.Error](err); ok && request.Timeout() {
		return errors.New("no answer in time")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its TLS certificate is not trusted")
	}
	return errors.New("no valid HTTP reply came")
}
