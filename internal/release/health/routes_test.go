package health

import "testing"

func TestScheme(t *testing.T) {
	const gateway = `{"spec": {"listeners": [{"name": "web", "port": 80, "protocol": "HTTP"}, {"name": "tcp", "port": 22, "protocol": "TCP"},
		{"name": "websecure", "port": 443, "protocol": "HTTPS", "hostname": "*.example.com"}]}}`
	for _, c := range []struct {
		parent     Parent
		host, want string
	}{
		{Parent{}, "shop.example.com", "https"},
		{Parent{}, "shop.example.org", "http"},
		{Parent{SectionName: "web"}, "shop.example.com", "http"},
		{Parent{SectionName: "websecure"}, "shop.example.com", "https"},
		{Parent{Port: 80}, "shop.example.com", "http"},
		{Parent{SectionName: "https"}, "shop.example.com", ""},
		{Parent{SectionName: "tcp"}, "shop.example.com", ""},
	} {
		if got := c.parent.Scheme([]byte(gateway), c.host); got != c.want {
			t.Errorf("%+v serves %s by %q, want %q", c.parent, c.host, got, c.want)
		}
	}
}
