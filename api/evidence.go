package api

type Evidence struct{}

func (s *server) evidenceRoutes() {}
