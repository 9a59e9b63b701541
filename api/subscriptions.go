package api

type Subscriptions struct{}

func (s *server) subscriptionRoutes() {}
