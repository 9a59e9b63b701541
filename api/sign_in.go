package api

type SignIn struct{}
