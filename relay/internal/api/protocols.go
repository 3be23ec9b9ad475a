package api

func (a *API) addProtocolRoutes() {}
