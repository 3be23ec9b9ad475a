//go:build !unix

package durable

func keepOwner(_, _ string) {}
