package main

type invitesCmd struct{}
