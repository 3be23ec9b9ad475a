package main

type applyCmd struct{}
