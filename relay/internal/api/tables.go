package api

func (a *API) addTableRoutes() {}
