package github

import (
	"cmp"
	"context"
)

// A pageSize is how many items to ask for at a time. It halves while GitHub gives up on that many. A short outage
// or one enormous item looks the same, so it doubles again afterwards, up to half of what first failed.
type pageSize struct {
	size, most int
	shrinking  bool
}

func newPageSize(size int) *pageSize { return &pageSize{size: size, most: size} }

// shrink follows a query for n items that was too much.
func (p *pageSize) shrink(n int) {
	p.size = n / 2
	if !p.shrinking {
		p.most = p.size
	}
	p.shrinking = true
}

// grow follows a query that was answered.
func (p *pageSize) grow() {
	p.size = min(2*p.size, p.most)
	p.shrinking = false
}

// queryPage runs a query that takes $size, for ever fewer items while the page is too much for GitHub.
func queryPage[D any](ctx context.Context, c *Client, query string, variables vars, page *pageSize) (*D, error) {
	for {
		variables["size"] = page.size
		data := new(D)
		if shrink, err := c.queryItems(ctx, page.size, query, variables, data); !shrink {
			page.grow()
			return data, err
		}
		page.shrink(page.size)
	}
}

// queryItems runs a query for n items, and reports whether to ask for fewer. A query that timed out is not
// sent again as it is, which would cost extra points, unless it is for one item.
func (c *Client) queryItems(ctx context.Context, n int, query string, variables vars, data any) (bool, error) {
	if n <= 1 {
		return false, c.query(ctx, query, variables, data)
	}
	if err := c.query(withMode(ctx, shrinkable), query, variables, data); !tookTooLong(err) {
		return false, err
	}
	err := c.sleep(ctx, firstPause) // in case it is an outage
	return err == nil, err
}

// eachPage runs a query that takes $size and $after, and hands each page's data to visit, with the errors
// about single fields. That returns the next cursor, or "" to stop.
func eachPage[D any](
	ctx context.Context, c *Client, query string, variables vars, size int, visit func(*D, partial) (string, error),
) error {
	page := newPageSize(size)
	for {
		data, err := queryPage[D](ctx, c, query, variables, page)
		problems, err := splitPartial(err)
		inNodes, rest := problems.take("nodes")
		if err := cmp.Or(err, rest.err()); err != nil {
			return err
		}
		cursor, err := visit(data, inNodes)
		if err != nil || cursor == "" {
			return err
		}
		variables["after"] = cursor
	}
}
