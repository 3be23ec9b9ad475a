package main

type protocolCmd struct{}
