package api

func (a *API) addFindRoute() {}
