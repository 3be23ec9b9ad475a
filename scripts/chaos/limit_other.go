//go:build !linux

package main

import "errors"

const unlimited = ^uint64(0)

func limitFileSize(int, uint64) error {
	return errors.New("this runs only on Linux, where one process can fill another's disk without privileges")
}
