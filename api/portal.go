package api

type Portal struct{}
