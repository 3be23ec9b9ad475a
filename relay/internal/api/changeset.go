package api

func (a *API) addChangeSetRoute() {}
