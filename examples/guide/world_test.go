package guide_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The stand-ins below play the slow, scarce things that the snippets call.

type Order struct{ ID, Cents int }

var errNoOrder = errors.New("no such order")

type database struct{}

var db database

func (database) Find(_ context.Context, id int) (Order, error) {
	if id < 0 {
		return Order{}, fmt.Errorf("order %d: %w", id, errNoOrder)
	}
	return Order{id, 250 * id}, nil
}

func (d database) Latest(ctx context.Context) (Order, error) { return d.Find(ctx, 5) }

func greeting(context.Context) (string, error) { return "Good morning", nil }

func render(o Order) string { return fmt.Sprintf("#%d $%.2f", o.ID, float64(o.Cents)/100) }

func write(batch []string) error {
	fmt.Println(batch)
	return nil
}

var (
	ctx = context.Background()
	ids = []int{1, 2, 3, 4, 5}
)
