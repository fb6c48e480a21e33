package engine

import "context"

// Report is [Scope.Report] for an error that arises after its subscription has ended.
func Report(ctx context.Context, err error) {
	if !echoes(ctx, err) {
		settingsOf(ctx).OnDroppedError(ctx, err)
	}
}
