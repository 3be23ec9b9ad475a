package api

func (a *API) addSetPreviewRoute() {}
