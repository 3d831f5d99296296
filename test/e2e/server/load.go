package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	clientsOfEachKind = 3
	requestsPerClient = 20_000
	pause             = 30 * time.Millisecond
	loadTime          = 15 * time.Minute
)

// tally counts, for each kind of connection, each answer or error.
type tally struct {
	sync.Mutex
	outcomes map[string]map[string]int
}

func startLoad(ctx context.Context, url string) http.HandlerFunc {
	t := &tally{outcomes: map[string]map[string]int{"new": {}, "kept-alive": {}}}
	for kind := range t.outcomes {
		for range clientsOfEachKind {
			go t.send(ctx, kind, url)
		}
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		t.Lock()
		defer t.Unlock()
		if err := json.NewEncoder(w).Encode(t.outcomes); err != nil {
			log.Print(err)
		}
	}
}

func (t *tally) send(ctx context.Context, kind, url string) {
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: kind == "new"}}
	end := time.Now().Add(loadTime)
	for n := 0; n < requestsPerClient && ctx.Err() == nil && time.Now().Before(end); n++ {
		outcome, err := post(client, url)
		if err != nil {
			outcome = "failed: " + err.Error()
		}
		t.Lock()
		t.outcomes[kind][outcome]++
		t.Unlock()
		time.Sleep(pause)
	}
}

func post(client *http.Client, url string) (string, error) {
	// Go never retries a request whose body it cannot read again.
	response, err := client.Post(url, "text/plain", io.NopCloser(strings.NewReader("order")))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("status %s", response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
