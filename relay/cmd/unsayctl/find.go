package main

type findCmd struct{}
