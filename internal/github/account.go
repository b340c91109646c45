package github

import (
	"context"
	"fmt"
	"net/url"
)

// NoReplyAddress is the address by which GitHub ties a commit to the token's account. An App's is that of
// its user, SLUG[bot].
func (c *Client) NoReplyAddress(ctx context.Context) (string, error) {
	login, err := c.Login(ctx)
	if err != nil {
		return "", err
	}
	if address, known := c.addresses.Load(login); known {
		return address.(string), nil
	}
	var user struct{ ID int64 }
	if err := c.get(ctx, "users/"+url.PathEscape(login), &user); err != nil {
		return "", wrap(err, "look up the account %s", login)
	}
	address := fmt.Sprintf("%d+%s@users.noreply.%s", user.ID, login, c.host)
	c.addresses.Store(login, address)
	return address, nil
}
