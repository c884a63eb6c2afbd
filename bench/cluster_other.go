//go:build !linux

package main

import "errors"

func (b *bench) cluster([]string) error {
	return errors.New("the cluster's benchmark needs Linux, for its network namespaces")
}
