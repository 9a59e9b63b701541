package api

func (s *server) erasureRoutes() {}
