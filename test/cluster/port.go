package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// reservations keeps the sockets from the garbage collector, which would close them.
var reservations sync.Map

// FreePort returns an unused TCP port. It lies below the range that the kernel gives to
// outgoing connections, one of which could otherwise take it before the server listens.
func FreePort() (int, error) {
	var err error
	for range 100 {
		port := 10300 + rand.IntN(19000)
		if err = reserve(net.JoinHostPort(loopback, strconv.Itoa(port))); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

// reserve holds the UDP port of the same number until this process ends. So no test, in any
// process, is given the TCP port again while its server has yet to listen or is restarting.
func reserve(address string) error {
	reservation, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	reservations.Store(address, reservation)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}
