package api

type Monitor struct{}

func (s *server) monitorRoutes() {}
