package api

type Console struct{}

func (s *server) consoleRoutes() {}
