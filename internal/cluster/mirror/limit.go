package mirror

import "net/http"

// Limited returns a source that reads no more than so many bytes of any answer but a watch. Past that, the error is an *http.MaxBytesError.
func (s Source) Limited(bytes int64) Source { return s.through(limitedAnswers{bytes, s.transport()}) }

type limitedAnswers struct {
	bytes int64
	next  http.RoundTripper
}

func (l limitedAnswers) RoundTrip(req *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(req)
	if err == nil && !req.URL.Query().Has("watch") {
		response.Body = http.MaxBytesReader(nil, response.Body, l.bytes)
	}
	return response, err
}
