// Package cluster drives the built binary on a real Ray cluster of two nodes, which package raylab makes.
package cluster
