package config

import (
	"errors"
	"net"
	"net/netip"
	"strings"
)

// OnCluster reports whether the worlds of training run on other machines.
func (c *Config) OnCluster() bool { return c.Cluster != "" && c.Cluster != none }

func (c *Config) checkCluster() (problems Problems) {
	address, isClient := strings.CutPrefix(c.Cluster, "ray://")
	host, port, _ := net.SplitHostPort(address)
	isValid := c.Cluster == "ray" || isClient && host != "" && port != ""
	if c.OnCluster() && !isValid {
		problems.add("cluster", c.Cluster, errors.New("it must be ray, ray://HOST:PORT or none"))
	}
	if _, err := netip.ParseAddrPort(c.Ray.Listen); err != nil && c.Ray.Listen != "" {
		problems.add("ray.listen", c.Ray.Listen,
			errors.New("it must be an IP address and a port, such as 10.0.0.5:7000"))
	}
	return problems
}
