package main

import (
	"context"
	"net"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// addDistance sends the measured user's connections through a relay that delays them, until ctx ends.
func (a *arena) addDistance(ctx context.Context, roundTrip time.Duration) error {
	config, err := clientcmd.LoadFromFile(a.kubeconfig)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go relay(listener, strings.TrimPrefix(a.Config.Host, "https://"), roundTrip/2)
	for _, entry := range config.Clusters {
		entry.Server = "https://" + listener.Addr().String()
	}
	return clientcmd.WriteToFile(*config, a.kubeconfig)
}

func relay(listener net.Listener, address string, delay time.Duration) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			_ = client.Close()
			continue
		}
		go copyLater(server, client, delay)
		go copyLater(client, server, delay)
	}
}

// copyLater goes on reading while it waits, so that the delay does not limit the rate.
func copyLater(to, from net.Conn, delay time.Duration) {
	type chunk struct {
		data string
		due  time.Time
	}
	underWay := make(chan chunk, 1024)
	go func() {
		defer close(underWay)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			underWay <- chunk{string(buffer[:n]), time.Now().Add(delay)}
		}
	}()
	defer to.Close()
	for next := range underWay {
		time.Sleep(time.Until(next.due))
		_, _ = to.Write([]byte(next.data)) // The other direction finds out too, and closes from.
	}
}
