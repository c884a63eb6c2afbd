//go:build !amd64 || purego

package kernel

func assembly() []*Set { return nil }
