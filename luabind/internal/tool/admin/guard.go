package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// guard lets in the holder of the token, or without one whoever names this machine by loopback.
// That shuts out a page whose own host name has been pointed here. It never lets in a page of another origin.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch {
		case fromAnotherOrigin(r):
			http.Error(w, "a page of another origin may not use the admin port", http.StatusForbidden)
		case s.token == "" && !isLoopbackName(r.Host):
			http.Error(w, "without a token, the admin port answers only as localhost or a loopback address", http.StatusForbidden)
		case s.token != "" && !s.hasToken(r):
			header.Set("WWW-Authenticate", `Basic realm="luanet: the token is the password"`)
			http.Error(w, "the admin token is missing or wrong", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func fromAnotherOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		parsed, err := url.Parse(origin)
		if err != nil || !strings.EqualFold(parsed.Host, r.Host) {
			return true
		}
	}
	// A link may lead to the dashboard: the page that it is on learns nothing.
	followsLink := r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
	site := r.Header.Get("Sec-Fetch-Site")
	return site != "" && site != "same-origin" && site != "none" && !followsLink
}

func isLoopbackName(hostAndPort string) bool {
	name := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

func (s *Server) hasToken(r *http.Request) bool {
	_, given, isBasic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	got, wanted := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(s.token))
	return subtle.ConstantTimeCompare(got[:], wanted[:]) == 1
}
